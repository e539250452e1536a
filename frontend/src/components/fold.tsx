import React, { useState } from 'react';

/**
 * A collapsible section, closed at first. Its children are rendered only while it is open, so they
 * fetch nothing while it is closed.
 */
export function Fold({ label, children }: React.PropsWithChildren<{ label: string }>): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <details className="jp-ChatStore-fold" onToggle={event => setOpen(event.currentTarget.open)}>
      <summary>{label}</summary>
      {isOpen && <div>{children}</div>}
    </details>
  );
}
