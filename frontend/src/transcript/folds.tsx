/** The contents of a message's collapsible sections: tool calls, tool results and revisions. */

import { JSONExt, type ReadonlyJSONValue } from '@lumino/coreutils';
import React, { useEffect, useState } from 'react';

import type { IMessage, IRevision, IToolCall } from '../api/records';
import { useStore } from '../components/context';
import { Fold } from '../components/fold';
import { Facts } from '../components/labels';
import { Failure, Loading, Notice } from '../components/states';
import { formatJson, formatMoment } from '../wording';
import { Body } from './body';
import { CodeActions } from './code-actions';
import type { Hit } from './hit';

export function Code({ value }: { value: unknown }): JSX.Element {
  const text = formatJson(value);
  return (
    <div className="jp-ChatStore-codeBlock">
      <div className="jp-ChatStore-codeActions">
        <CodeActions code={() => text} />
      </div>
      <pre className="jp-ChatStore-code" tabIndex={0}>
        {text}
      </pre>
    </div>
  );
}

/** A tool call, which opens if it has the search hit. */
export function ToolCall({ call, hit }: { call: IToolCall; hit?: Hit }): JSX.Element {
  const { trans } = useStore();
  const { texts, rest } = splitArguments(call.arguments);
  const sections: (readonly [label: string, value: ReadonlyJSONValue])[] = [
    [trans.__('Arguments'), rest],
    ...texts.map(([name, text]) => [trans.__('Argument: %1', name), text] as const),
    [trans.__('Result'), call.result]
  ];
  const hasHit = hit?.isIn([call.name, call.arguments, call.result].map(formatJson).join('\n'));
  return (
    <Fold label={trans.__('Tool call: %1', call.name)} openFor={hasHit ? hit : undefined}>
      {sections.map(
        ([label, value], index) =>
          value !== null && (
            <React.Fragment key={index}>
              <Facts facts={[label]} />
              <Code value={value} />
            </React.Fragment>
          )
      )}
    </Fold>
  );
}

/**
 * Take out the arguments that are texts of several lines. Those are usually code, which can be
 * neither read nor reused as a JSON string. `rest` is null if no other arguments are left.
 */
function splitArguments(all: ReadonlyJSONValue): {
  texts: [string, ReadonlyJSONValue][];
  rest: ReadonlyJSONValue;
} {
  const entries = all !== null && JSONExt.isObject(all) ? Object.entries(all) : [];
  const texts = entries.filter(([, value]) => typeof value === 'string' && value.includes('\n'));
  if (texts.length === 0) {
    return { texts, rest: all };
  }
  const others = entries.filter(entry => !texts.includes(entry));
  return { texts, rest: others.length > 0 ? Object.fromEntries(others) : null };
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
          <Body role={message.role} text={revision.body} />
        </div>
      ))}
    </>
  );
}
