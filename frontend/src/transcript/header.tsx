import { Button, ellipsesIcon, UseSignal } from '@jupyterlab/ui-components';
import React from 'react';

import { openMenu } from '../actions/menu';
import type { IConversation } from '../api/records';
import { CommandIDs } from '../commands';
import { useStore } from '../components/context';
import { Icon, IconButton } from '../components/icon-button';
import { Facts, Tags } from '../components/labels';
import { forkIcon, toEndIcon, toStartIcon } from '../icons';
import { describeUsage, formatCount, titleOf } from '../wording';
import type { TranscriptModel } from './model';

interface IProps {
  conversation: IConversation;
  original: TranscriptModel['original'];
  jumpTo: (place: 'start' | 'end') => void;
}

export function Header({ conversation, original, jumpTo }: IProps): JSX.Element {
  const store = useStore();
  const { commands, trans } = store;
  const { id, message_count: count } = conversation;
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
        {original && <Origin original={original} />}
        <Tags tags={conversation.tags} />
      </div>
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
      <span className="jp-ChatStore-bar">
        <IconButton
          icon={toStartIcon}
          label={trans.__('Jump to the start')}
          onClick={() => jumpTo('start')}
        />
        <IconButton
          icon={toEndIcon}
          label={trans.__('Jump to the latest')}
          onClick={() => jumpTo('end')}
        />
        <IconButton
          icon={ellipsesIcon}
          label={trans.__('Conversation actions')}
          aria-haspopup="menu"
          onClick={event =>
            openMenu(store, conversation, event.currentTarget.getBoundingClientRect())
          }
        />
      </span>
    </div>
  );
}

/** The line that says what a fork was made from. */
function Origin({ original }: { original: IConversation | 'deleted' }): JSX.Element {
  const { commands, trans } = useStore();
  return (
    <div className="jp-ChatStore-origin">
      <Icon icon={forkIcon} />
      {original === 'deleted' ? (
        <Facts facts={[trans.__('Fork of a deleted conversation')]} />
      ) : (
        <>
          <Facts facts={[trans.__('Fork of %1', titleOf(original, trans))]} />
          <Button
            minimal
            small
            onClick={() => void commands.execute(CommandIDs.open, { id: original.id })}
          >
            {trans.__('Open the original')}
          </Button>
        </>
      )}
    </div>
  );
}
