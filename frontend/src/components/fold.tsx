import React, { useState } from 'react';

/** Its children are neither rendered nor fetched while it is closed. */
export function Fold({ label, children }: React.PropsWithChildren<{ label: string }>): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <details className="jp-ChatStore-fold" onToggle={event => setOpen(event.currentTarget.open)}>
      <summary>{label}</summary>
      {isOpen && <div>{children}</div>}
    </details>
  );
}
