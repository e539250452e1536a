import type { TranslationBundle } from '@jupyterlab/translation';
import { Button, classes, notebookIcon } from '@jupyterlab/ui-components';
import React, { memo } from 'react';

import type { IMessage } from '../api/records';
import { CommandIDs } from '../commands';
import { useStore } from '../components/context';
import { Fold } from '../components/fold';
import { Icon, IconButton } from '../components/icon-button';
import { Facts } from '../components/labels';
import { ReplyFooter } from '../footer/reply-footer';
import { forkIcon } from '../icons';
import { formatMoment } from '../wording';
import { Attachments } from './attachments';
import { Code, Revisions, ToolCall } from './folds';
import { Rendered } from './rendered';

interface IProps {
  message: IMessage;
  /** Whether the user came to this message by clicking a search result. */
  isTarget: boolean;
  /**
   * The path of the conversation's notebook, if it has one. This path is updated when the notebook
   * is renamed, and the message's own `cell.path` is not.
   */
  notebook: string | null;
}

export const Message = memo(function Message({ message, isTarget, notebook }: IProps) {
  const { commands, trans } = useStore();
  const { role, body, cell, reasoning, mime_model: mimeModel } = message;
  const author = message.author?.name || nameOf(role, trans);
  const isStreaming = message.status === 'streaming';
  const path = cell && (notebook ?? cell.path);
  return (
    <article
      className={classes('jp-ChatStore-message', role === 'user' && 'jp-mod-user')}
      aria-label={author}
      aria-busy={isStreaming}
      aria-current={isTarget || undefined}
      data-seq={message.seq}
      tabIndex={-1}
    >
      <div className="jp-ChatStore-bar jp-ChatStore-byline">
        <b>{author}</b>
        <Facts
          facts={[formatMoment(message.created_at), isStreaming && trans.__('Still writing…')]}
        />
        {path && (
          <Button
            minimal
            small
            onClick={() => void commands.execute(CommandIDs.openCell, { path, cellId: cell.id })}
          >
            <Icon icon={notebookIcon} />
            {trans.__('Cell in %1', path)}
          </Button>
        )}
        <IconButton
          icon={forkIcon}
          label={trans.__('Fork from here')}
          onClick={() =>
            void commands.execute(CommandIDs.fork, {
              id: message.conversation_id,
              through: message.id
            })
          }
        />
      </div>
      {reasoning && (
        <Fold label={trans.__('Reasoning')}>
          <Rendered markdown={reasoning} />
        </Fold>
      )}
      {message.tool_calls.map((call, index) => (
        <ToolCall key={index} call={call} />
      ))}
      {role === 'tool' ? (
        isTarget ? (
          <Code value={body} />
        ) : (
          <Fold label={trans.__('Tool result')}>
            <Code value={body} />
          </Fold>
        )
      ) : (
        (body || mimeModel) && <Rendered markdown={body} mimeModel={mimeModel} />
      )}
      <Attachments message={message} />
      {message.edited && (
        <Fold label={trans.__('Earlier revisions')}>
          <Revisions message={message} />
        </Fold>
      )}
      {role === 'assistant' && <ReplyFooter message={message} />}
    </article>
  );
});

function nameOf(role: string, trans: TranslationBundle): string {
  const names = new Map([
    ['user', trans.__('User')],
    ['assistant', trans.__('Assistant')],
    ['system', trans.__('System')],
    ['tool', trans.__('Tool')]
  ]);
  return names.get(role) ?? role;
}
