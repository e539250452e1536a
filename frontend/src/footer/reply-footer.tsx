import type { TranslationBundle } from '@jupyterlab/translation';
import React from 'react';

import type { IMessage } from '../api/records';
import { useStore } from '../components/context';
import { Icon, IconButton } from '../components/icon-button';
import { Facts } from '../components/labels';
import { detailsIcon, warningIcon } from '../icons';
import { describeUsage, formatDuration } from '../wording';
import { showDetails } from './details';
import { Feedback } from './feedback';
import { RecalledLinks } from './recalled-links';

/**
 * The line under a reply: its model, tokens, cost and time, a warning if it ended badly, and
 * buttons to rate it and to see its details. Below those are links to the conversations it read.
 */
export function ReplyFooter({ message }: { message: IMessage }): JSX.Element | null {
  const { trans } = useStore();
  if (message.status === 'streaming') {
    return null;
  }
  const { generations, usage } = message;
  const models = new Set(generations.map(call => call.model));
  const times = generations.flatMap(call => call.duration_ms ?? []);
  const time = times.length > 0 && formatDuration(times.reduce((a, b) => a + b));
  const warning = warningOf(message, trans);
  return (
    <div className="jp-ChatStore-footer" role="group" aria-label={trans.__('About this reply')}>
      {warning && (
        <span className="jp-ChatStore-warning">
          <Icon icon={warningIcon} />
          {warning}
        </span>
      )}
      <Facts facts={[...models, ...describeUsage(usage, trans), time]} />
      <span className="jp-ChatStore-bar">
        <Feedback message={message} />
        {(generations.length > 0 || 'generation_info' in message.metadata) && (
          <IconButton
            icon={detailsIcon}
            label={trans.__('Generation details')}
            aria-haspopup="dialog"
            onClick={() => void showDetails(message, trans)}
          />
        )}
      </span>
      <RecalledLinks message={message} />
    </div>
  );
}

function warningOf({ status, generations }: IMessage, trans: TranslationBundle): string | null {
  const reason = generations.at(-1)?.finish_reason;
  if (reason === 'content_filter') {
    return trans.__('Filtered by the provider');
  }
  if (reason === 'length') {
    return trans.__('Cut off at the token limit');
  }
  if (status === 'interrupted') {
    return trans.__('Interrupted before it finished');
  }
  return status === 'error' || reason === 'error' ? trans.__('The reply failed') : null;
}
