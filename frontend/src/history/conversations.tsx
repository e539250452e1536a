import type { TranslationBundle } from '@jupyterlab/translation';
import React from 'react';

import type { IConversation } from '../api/records';
import { CommandIDs } from '../commands';
import { useStore } from '../components/context';
import { formatDate, formatTime, titleOf } from '../wording';
import { Row } from './row';

/**
 * The list of conversations, under a heading for the pinned ones and a heading for each day.
 *
 * Rows are siblings of the headings, not children of a group. React then keeps a row's element when
 * the row moves under another heading, and so the row keeps the keyboard focus.
 */
export function Conversations({ items }: { items: readonly IConversation[] }): JSX.Element {
  const { trans } = useStore();
  const children = new Map<string, JSX.Element>();
  for (const conversation of items) {
    const heading = conversation.pinned ? trans.__('Pinned') : dayOf(conversation, trans);
    const key = `heading ${heading}`;
    children.set(key, <h3 key={key}>{heading}</h3>);
    children.set(
      conversation.id,
      <ConversationRow key={conversation.id} conversation={conversation} />
    );
  }
  return <>{[...children.values()]}</>;
}

function ConversationRow({ conversation }: { conversation: IConversation }): JSX.Element {
  const { commands, trans } = useStore();
  const title = titleOf(conversation, trans);
  const when = (conversation.pinned ? formatDate : formatTime)(activeAt(conversation));
  return (
    <Row
      open={() => void commands.execute(CommandIDs.open, { id: conversation.id })}
      conversation={conversation}
      facts={[when, conversation.last_model]}
      tags={conversation.tags}
    >
      <span className="jp-ChatStore-rowTitle" title={title} dir="auto">
        {title}
      </span>
    </Row>
  );
}

function activeAt(conversation: IConversation): string {
  return conversation.last_message_at ?? conversation.created_at;
}

function dayOf(conversation: IConversation, trans: TranslationBundle): string {
  const day = formatDate(activeAt(conversation));
  const date = new Date();
  if (day === formatDate(date)) {
    return trans.__('Today');
  }
  date.setDate(date.getDate() - 1);
  return day === formatDate(date) ? trans.__('Yesterday') : day;
}
