import React, { useEffect, useMemo, useState } from 'react';

import { StoreError } from '../api/client';
import type { IMessage } from '../api/records';
import { CommandIDs } from '../commands';
import { useStore } from '../components/context';
import { titleOf } from '../wording';
import { type IRecalled, recalledBy } from './recalled';

/** Links to the earlier conversations that a reply read. It takes no room if there are none. */
export function RecalledLinks({ message }: { message: IMessage }): JSX.Element | null {
  const { trans } = useStore();
  const recalled = useMemo(() => recalledBy(message.tool_calls), [message]);
  if (recalled.length === 0) {
    return null;
  }
  return (
    <div className="jp-ChatStore-recalled">
      <span>{trans.__('Read from:')}</span>
      <ul aria-label={trans.__('Conversations that this reply read')}>
        {recalled.map(one => (
          <li key={one.id}>
            <Link {...one} />
          </li>
        ))}
      </ul>
    </div>
  );
}

function Link({ id, seq }: IRecalled): JSX.Element {
  const { client, commands, trans } = useStore();
  // Null means that the conversation has been deleted.
  const [title, setTitle] = useState<string | null>(trans.__('An earlier conversation'));
  useEffect(() => {
    client.conversation(id).then(
      conversation => setTitle(titleOf(conversation, trans)),
      (error: unknown) => error instanceof StoreError && error.status === 404 && setTitle(null)
    );
  }, [client, id, trans]);
  return title === null ? (
    <>{trans.__('A deleted conversation')}</>
  ) : (
    <button
      type="button"
      dir="auto"
      title={title}
      onClick={() => void commands.execute(CommandIDs.open, { id, seq })}
    >
      {title}
    </button>
  );
}
