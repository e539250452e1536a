import React from 'react';

import { useStore } from '../components/context';
import { Icon } from '../components/icon-button';
import { warningIcon } from '../icons';

/** A notice of the chats that aren't being recorded. It takes no room if there are no sentences. */
export function Warnings({ sentences }: { sentences: string[] }): JSX.Element {
  const { trans } = useStore();
  // The outer element is always there, because screen readers announce only changes to a status.
  return (
    <div role="status" aria-label={trans.__('Recording warnings')}>
      {sentences.length > 0 && (
        <div className="jp-ChatStore-warnings">
          <Icon icon={warningIcon} />
          <div>
            {sentences.map((sentence, index) => (
              <p key={index}>{sentence}</p>
            ))}
          </div>
        </div>
      )}
    </div>
  );
}
