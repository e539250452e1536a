import React, { useLayoutEffect, useState } from 'react';

interface IProps extends React.PropsWithChildren {
  label: string;
  /** A reason to open the section, such as a search hit inside it. Each new reason opens it again. */
  openFor?: object;
}

/**
 * A collapsible section, closed at first. Its children are rendered only while it is open, so they
 * fetch nothing while it is closed.
 */
export function Fold({ label, openFor, children }: IProps): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  useLayoutEffect(() => {
    if (openFor) {
      setOpen(true);
    }
  }, [openFor]);
  return (
    <details
      className="jp-ChatStore-fold"
      open={isOpen}
      onToggle={event => setOpen(event.currentTarget.open)}
    >
      <summary>{label}</summary>
      {isOpen && <div>{children}</div>}
    </details>
  );
}
