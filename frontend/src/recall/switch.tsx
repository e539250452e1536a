import React, { useId } from 'react';

import { attempt } from '../actions/failure';
import { useModel, useStore } from '../components/context';
import type { RecallModel } from './model';

/** The switch for recall, with what it means for privacy. It is absent if the admin forbids it. */
export function RecallSwitch({ model }: { model: RecallModel }): JSX.Element | null {
  const { trans } = useStore();
  const description = useId();
  useModel(model);
  if (!model.state?.allowed) {
    return null;
  }
  const { enabled, adapter } = model.state;
  return (
    <div className="jp-ChatStore-recall">
      <label>
        <input
          type="checkbox"
          role="switch"
          checked={enabled}
          aria-describedby={description}
          onChange={() => void attempt(trans, () => model.choose(!enabled))}
        />
        {trans.__('Let assistants read past chats')}
      </label>
      <p id={description}>
        {trans.__(
          'This sends text from old chats to the provider of the model you use now. Conversations tagged “private” are left out.'
        )}
      </p>
      {enabled && adapter.state === 'off' && (
        <p>{trans.__('No assistant can use this now: %1.', adapter.reason)}</p>
      )}
    </div>
  );
}
