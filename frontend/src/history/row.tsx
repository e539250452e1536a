import React, { useLayoutEffect, useRef } from 'react';

const OPENER = 'jp-ChatStore-rowOpener';

interface IProps extends React.PropsWithChildren {
  open: () => void;
  onContextMenu?: React.MouseEventHandler;
  /** A second button, shown at the end of the row. */
  action?: React.ReactNode;
}

/** A row of the history panel. The Up and Down keys move the focus between rows. */
export function Row({ open, onContextMenu, action, children }: IProps): JSX.Element {
  const node = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const row = node.current!;
    // When the focused row is removed, as by archiving or deleting, focus a neighbouring row.
    // Otherwise the keyboard focus would go back to the top of the page.
    return () => {
      if (row.contains(document.activeElement)) {
        (neighbour(row, 1) ?? neighbour(row, -1))?.focus();
      }
    };
  }, []);
  const onKeyDown = (event: React.KeyboardEvent) => {
    if (event.key === 'ArrowDown' || event.key === 'ArrowUp') {
      event.preventDefault();
      neighbour(event.currentTarget, event.key === 'ArrowDown' ? 1 : -1)?.focus();
    }
  };
  return (
    <div
      className="jp-ChatStore-row"
      ref={node}
      onKeyDown={onKeyDown}
      onContextMenu={onContextMenu}
    >
      <button className={OPENER} onClick={open}>
        {children}
      </button>
      {action}
    </div>
  );
}

function neighbour(row: Element, step: number): HTMLElement | undefined {
  const openers = [...(row.parentElement?.querySelectorAll<HTMLElement>(`.${OPENER}`) ?? [])];
  return openers[openers.findIndex(opener => row.contains(opener)) + step];
}
