import { Button, ellipsesIcon, UseSignal } from '@jupyterlab/ui-components';
import React from 'react';

import { openMenu } from '../actions/menu';
import type { IConversation } from '../api/records';
import { CommandIDs } from '../commands';
import { useStore } from '../components/context';
import { IconButton } from '../components/icon-button';
import { Facts, Tags } from '../components/labels';
import { describeUsage, formatCount, titleOf } from '../wording';

export function Header({ conversation }: { conversation: IConversation }): JSX.Element {
  const store = useStore();
  const { commands, trans } = store;
  const { id, message_count: count, forked_from: origin } = conversation;
  const title = titleOf(conversation, trans);
  const facts = [
    conversation.pinned && trans.__('Pinned'),
    conversation.archived && trans.__('Archived'),
    conversation.path,
    trans._n('%2 message', '%2 messages', count, formatCount(count)),
    ...describeUsage(conversation.usage, trans)
  ];
  return (
    <div className="jp-ChatStore-header">
      <div>
        <h2 title={title} dir="auto">
          {title}
        </h2>
        <Facts facts={facts} />
        <Tags tags={conversation.tags} />
      </div>
      {origin && (
        <Button
          minimal
          small
          onClick={() => void commands.execute(CommandIDs.open, { id: origin.conversation_id })}
        >
          {trans.__('Open the original')}
        </Button>
      )}
      <UseSignal
        signal={commands.commandChanged}
        shouldUpdate={(_, change) => change.id === CommandIDs.continue}
      >
        {() =>
          commands.isVisible(CommandIDs.continue, { id }) && (
            <Button
              small
              className="jp-ChatStore-primary"
              onClick={() => void commands.execute(CommandIDs.continue, { id })}
            >
              {trans.__('Continue in chat')}
            </Button>
          )
        }
      </UseSignal>
      <IconButton
        icon={ellipsesIcon}
        label={trans.__('Conversation actions')}
        aria-haspopup="menu"
        onClick={event =>
          openMenu(store, conversation, event.currentTarget.getBoundingClientRect())
        }
      />
    </div>
  );
}
