import React, { useEffect, useMemo, useState } from 'react';

import type { IMessage } from '../api/records';
import { CommandIDs } from '../commands';
import { useStore } from '../components/context';
import { titleOf } from '../wording';
import { LinkedConversation } from './linked-conversation';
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
  const store = useStore();
  const { commands, trans } = store;
  // Null means that the conversation has been deleted.
  const [title, setTitle] = useState<string | null>(trans.__('An earlier conversation'));
  useEffect(() => {
    const model = new LinkedConversation(store, id);
    model.stateChanged.connect(() => {
      if (model.isDeleted) {
        setTitle(null);
      } else if (model.conversation) {
        setTitle(titleOf(model.conversation, store.trans));
      }
    });
    model.refresh();
    return () => model.dispose();
  }, [store, id]);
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
