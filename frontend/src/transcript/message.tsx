import type { TranslationBundle } from '@jupyterlab/translation';
import { Button, classes, codeIcon, notebookIcon } from '@jupyterlab/ui-components';
import React, { memo, useEffect, useRef, useState } from 'react';

import type { IMessage } from '../api/records';
import { CommandIDs } from '../commands';
import { useStore } from '../components/context';
import { CopyButton } from '../components/copy-button';
import { Fold } from '../components/fold';
import { Icon, IconButton } from '../components/icon-button';
import { Facts } from '../components/labels';
import { ReplyFooter } from '../footer/reply-footer';
import { forkIcon } from '../icons';
import { formatMoment } from '../wording';
import { Attachments } from './attachments';
import { Body } from './body';
import { Code, Revisions, ToolCall } from './folds';
import { highlight } from './highlights';
import type { Hit } from './hit';
import { Rendered } from './rendered';

interface IProps {
  message: IMessage;
  /** Whether the user came to this message by clicking a search result. */
  isTarget: boolean;
  /** What that search found in this message. */
  hit?: Hit;
  /** Called with the hit's place on the page, whenever the message has been drawn anew. */
  onHitFound: (range: Range) => void;
  /**
   * The path of the conversation's notebook, if it has one. This path is updated when the notebook
   * is renamed, and the message's own `cell.path` is not.
   */
  notebook: string | null;
}

export const Message = memo(function Message(props: IProps) {
  const { message, isTarget, hit, onHitFound, notebook } = props;
  const { commands, trans } = useStore();
  const { role, body, cell, reasoning, mime_model: mimeModel } = message;
  const author = message.author?.name || nameOf(role, trans);
  const isStreaming = message.status === 'streaming';
  const path = cell && (notebook ?? cell.path);

  const node = useRef<HTMLElement>(null);
  const [isRaw, setRaw] = useState(false);
  useEffect(() => {
    if (!hit) {
      return;
    }
    // Rendering hides some of a body's text, such as a link's address. If the hit is there, switch
    // to the raw text, but only once, so that the reader can switch back.
    let mayShowRaw = hit.isIn(body);
    return highlight(node.current!, hit, range => {
      if (range) {
        onHitFound(range);
      } else if (mayShowRaw && role !== 'tool') {
        mayShowRaw = false;
        setRaw(true);
      }
    });
  }, [hit, body, role, onHitFound]);

  return (
    <article
      ref={node}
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
            <span title={path}>{trans.__('Cell in %1', path)}</span>
          </Button>
        )}
        <span className="jp-ChatStore-bar jp-ChatStore-messageActions">
          <CopyButton label={trans.__('Copy message')} text={() => body} />
          <IconButton
            icon={codeIcon}
            label={trans.__('Show raw text')}
            aria-pressed={isRaw}
            data-resizes
            onClick={() => setRaw(!isRaw)}
          />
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
        </span>
      </div>
      {reasoning && (
        <Fold label={trans.__('Reasoning')}>
          <Rendered markdown={reasoning} />
        </Fold>
      )}
      {message.tool_calls.map((call, index) => (
        <ToolCall key={index} call={call} hit={hit} />
      ))}
      {isRaw ? (
        <pre className="jp-ChatStore-raw" dir="auto">
          {body}
        </pre>
      ) : role === 'tool' ? (
        <Fold label={trans.__('Tool result')} openFor={hit ?? (isTarget ? message : undefined)}>
          <Code value={body} />
        </Fold>
      ) : (
        <Body role={role} text={body} mimeModel={mimeModel} />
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
