/** The contents of a message's collapsible sections: tool calls, tool results and revisions. */

import React, { useEffect, useState } from 'react';

import type { IMessage, IRevision, IToolCall } from '../api/records';
import { useStore } from '../components/context';
import { Fold } from '../components/fold';
import { Facts } from '../components/labels';
import { Failure, Loading, Notice } from '../components/states';
import { formatJson, formatMoment } from '../wording';
import { Rendered } from './rendered';

export function Code({ value }: { value: unknown }): JSX.Element {
  return (
    <pre className="jp-ChatStore-code" tabIndex={0}>
      {formatJson(value)}
    </pre>
  );
}

export function ToolCall({ call }: { call: IToolCall }): JSX.Element {
  const { trans } = useStore();
  return (
    <Fold label={trans.__('Tool call: %1', call.name)}>
      <Facts facts={[trans.__('Arguments')]} />
      <Code value={call.arguments} />
      {call.result !== null && (
        <>
          <Facts facts={[trans.__('Result')]} />
          <Code value={call.result} />
        </>
      )}
    </Fold>
  );
}

export function Revisions({ message }: { message: IMessage }): JSX.Element {
  const { client, trans } = useStore();
  const { conversation_id: conversationId, id, body } = message;
  const [state, setState] = useState<{ revisions?: IRevision[]; error?: unknown }>({});
  const [tries, setTries] = useState(0);
  useEffect(() => {
    let isLatest = true;
    client.revisions(conversationId, id).then(
      revisions => isLatest && setState({ revisions }),
      (error: unknown) => isLatest && setState({ error })
    );
    return () => {
      isLatest = false;
    };
  }, [client, conversationId, id, body, tries]);

  if (state.error) {
    return <Failure error={state.error} retry={() => setTries(tries + 1)} />;
  }
  if (!state.revisions) {
    return <Loading />;
  }
  return (
    <>
      {state.revisions.length === 0 && (
        <Notice>{trans.__('It was edited before it was stored.')}</Notice>
      )}
      {state.revisions.map(revision => (
        <div key={revision.version}>
          <Facts facts={[trans.__('Until %1', formatMoment(revision.replaced_at))]} />
          <Rendered markdown={revision.body} />
        </div>
      ))}
    </>
  );
}
