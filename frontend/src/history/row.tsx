import { ellipsesIcon } from '@jupyterlab/ui-components';
import React, { useLayoutEffect, useRef } from 'react';

import { type IMenuSubject, openMenu } from '../actions/menu';
import type { IConversation } from '../api/records';
import { CommandIDs } from '../commands';
import { useStore } from '../components/context';
import { IconButton } from '../components/icon-button';
import { Facts, Tags } from '../components/labels';
import { forkIcon } from '../icons';
import { titleOf } from '../wording';

const OPENER = 'jp-ChatStore-rowOpener';

interface IProps extends React.PropsWithChildren {
  conversation: IMenuSubject & Pick<IConversation, 'title' | 'forked_from'>;
  open: () => void;
  /** The short texts on the line under `children`. */
  facts: (string | null)[];
  tags?: string[];
}

/**
 * A row of the history panel, for a conversation or for a search result in one. Every row has the
 * conversation's menu, and says whether it is a fork or archived. Keys move the focus between rows.
 */
export function Row({ conversation, open, facts, tags = [], children }: IProps): JSX.Element {
  const store = useStore();
  const { commands, trans } = store;
  const { archived, forked_from: origin } = conversation;
  const title = titleOf(conversation, trans);
  const node = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const row = node.current!;
    // When the focused row is removed, as by archiving or deleting, focus a neighbouring row.
    // Otherwise the keyboard focus would go back to the top of the page.
    return () => {
      if (row.contains(document.activeElement)) {
        (destination(row, 'ArrowDown') ?? destination(row, 'ArrowUp'))?.focus();
      }
    };
  }, []);
  return (
    <div
      className="jp-ChatStore-row"
      ref={node}
      onKeyDown={event => {
        const next = destination(event.currentTarget, event.key);
        if (next) {
          event.preventDefault();
          next.focus();
        }
      }}
      onContextMenu={event => {
        // As elsewhere in JupyterLab, Shift with a right-click opens the browser's own menu.
        if (!(event.shiftKey && event.button === 2)) {
          event.preventDefault();
          event.stopPropagation();
          openMenu(store, conversation, { left: event.clientX, bottom: event.clientY });
        }
      }}
    >
      <button className={OPENER} onClick={open}>
        {children}
        <Facts facts={[archived && trans.__('Archived'), origin && trans.__('Fork'), ...facts]} />
        <Tags tags={tags} />
      </button>
      {origin && (
        <IconButton
          icon={forkIcon}
          className="jp-ChatStore-toOriginal"
          label={trans.__('Open the original of %1', title)}
          onClick={() => void commands.execute(CommandIDs.open, { id: origin.conversation_id })}
        />
      )}
      <IconButton
        icon={ellipsesIcon}
        label={trans.__('Actions for %1', title)}
        aria-haspopup="menu"
        onClick={event =>
          openMenu(store, conversation, event.currentTarget.getBoundingClientRect())
        }
      />
    </div>
  );
}

/** The main button of each row in a list. */
export function rowOpeners(list: Element | null): HTMLElement[] {
  return [...(list?.querySelectorAll<HTMLElement>(`.${OPENER}`) ?? [])];
}

/** Where a key moves the focus from a row. Above the first row is the search box. */
function destination(row: Element, key: string): HTMLElement | null | undefined {
  const openers = rowOpeners(row.parentElement);
  const index = openers.findIndex(opener => row.contains(opener));
  const searchBox = row.closest('.jp-ChatStore')?.querySelector<HTMLElement>('[role=searchbox]');
  return new Map([
    ['ArrowDown', openers[index + 1]],
    ['ArrowUp', openers[index - 1] ?? searchBox],
    ['Home', openers[0]],
    ['End', openers.at(-1)],
    ['Escape', searchBox]
  ]).get(key);
}
