import React from 'react';

import type { IReply } from '../api/records';
import { CommandIDs } from '../commands';
import { useStore } from '../components/context';
import { Facts } from '../components/labels';
import { LoadMore, Notice } from '../components/states';
import { formatMoment, titleOf } from '../wording';
import { Choice } from './controls';
import type { UsageModel } from './model';
import { keyOfReply, type ReplyList, type Trouble } from './reply-list';

const LONGEST_EXCERPT = 160;

/** The period's replies that were rated down, were cut off, or failed. */
export function Replies({ model, list }: { model: UsageModel; list: ReplyList }): JSX.Element {
  const { trans } = useStore();
  const title = trans.__('Replies to review');
  const whyEmpty: Record<Trouble, string> = {
    ratedDown: trans.__('No reply in this period was rated down.'),
    cutOff: trans.__('No reply in this period was cut off.'),
    failed: trans.__('No reply in this period failed.')
  };
  return (
    <section>
      <div className="jp-ChatStore-controls">
        <h3>{title}</h3>
        <Choice<Trouble>
          label={trans.__('Show')}
          options={[
            ['ratedDown', trans.__('Rated down')],
            ['cutOff', trans.__('Cut off')],
            ['failed', trans.__('Failed')]
          ]}
          value={model.choices.trouble}
          onChange={trouble => model.choose({ trouble })}
        />
      </div>
      {list.items.length === 0 ? (
        <Notice>{whyEmpty[list.trouble]}</Notice>
      ) : (
        <ul className="jp-ChatStore-replies" aria-label={title}>
          {list.items.map(reply => (
            <ReplyRow key={keyOfReply(reply)} reply={reply} />
          ))}
        </ul>
      )}
      {list.hasMore && (
        <LoadMore
          label={trans.__('Show more replies')}
          count={list.items.length}
          load={() => model.loadMoreReplies()}
        />
      )}
    </section>
  );
}

function ReplyRow({ reply }: { reply: IReply }): JSX.Element {
  const { commands, trans } = useStore();
  const { conversation_id: id, message, prompt } = reply;
  const call = message.generations.at(-1);
  const comment = message.feedback?.comment;
  return (
    <li>
      <button onClick={() => void commands.execute(CommandIDs.open, { id, seq: message.seq })}>
        <b dir="auto">{titleOf(reply, trans)}</b>
        {prompt && <span>{trans.__('Prompt: %1', excerptOf(prompt))}</span>}
        {message.body && <span>{trans.__('Reply: %1', excerptOf(message.body))}</span>}
        {comment && <span>{trans.__('Comment: %1', excerptOf(comment))}</span>}
        <Facts
          facts={[
            formatMoment(message.created_at),
            call?.model,
            call?.finish_reason === 'length' && trans.__('Cut off at the token limit'),
            message.status === 'interrupted' && trans.__('Interrupted before it finished')
          ]}
        />
      </button>
    </li>
  );
}

/** The start of a text. A screen reader would read all of a text that only CSS had cut short. */
function excerptOf(text: string): string {
  return text.length > LONGEST_EXCERPT ? `${text.slice(0, LONGEST_EXCERPT)}…` : text;
}
