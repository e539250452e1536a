import { Clipboard } from '@jupyterlab/apputils';
import { checkIcon, copyIcon } from '@jupyterlab/ui-components';
import React, { useEffect, useState } from 'react';

import { useStore } from './context';
import { IconButton } from './icon-button';

const CONFIRMATION_MS = 2000;

/** A button that copies text to the clipboard, and then says for a moment that it has. */
export function CopyButton({ label, text }: { label: string; text: () => string }): JSX.Element {
  const { trans } = useStore();
  const [isCopied, setCopied] = useState(false);
  useEffect(() => {
    if (isCopied) {
      const timer = setTimeout(() => setCopied(false), CONFIRMATION_MS);
      return () => clearTimeout(timer);
    }
  }, [isCopied]);
  return (
    <IconButton
      icon={isCopied ? checkIcon : copyIcon}
      label={isCopied ? trans.__('Copied') : label}
      onClick={() => {
        // Unlike `navigator.clipboard`, this also works on a server that is reached without HTTPS.
        Clipboard.copyToSystem(text());
        setCopied(true);
      }}
    />
  );
}
