import { Clipboard, Dialog, showDialog } from '@jupyterlab/apputils';
import type { TranslationBundle } from '@jupyterlab/translation';
import React from 'react';

import type { IGeneration, IMessage } from '../api/records';
import { formatCost, formatCount, formatDuration, formatJson } from '../wording';

const FIELD = 'generation_info';

/** Open a dialog with the provider's metadata for a reply, and a summary of each model call. */
export async function showDetails(
  { generations, metadata }: IMessage,
  trans: TranslationBundle
): Promise<void> {
  const hasInfo = FIELD in metadata;
  // A message that was stored with `generations` but no `generation_info` has the provider's
  // metadata in the `raw` field of each call.
  const json = formatJson(hasInfo ? metadata[FIELD] : generations.map(call => call.raw));
  // A call that was cut off by a crash has no payload at all.
  const hasJson = hasInfo || generations.some(call => call.raw !== null);
  const copy = Dialog.createButton({
    label: trans.__('Copy JSON'),
    accept: false,
    actions: ['copy']
  });
  const { button } = await showDialog({
    title: trans.__('Generation Details'),
    body: (
      <div className="jp-ChatStore-details" tabIndex={0}>
        {hasJson && (
          <>
            {' '}
            <h3>{hasInfo ? FIELD : trans.__('Provider payloads')}</h3>
            <pre className="jp-ChatStore-code">{json}</pre>
          </>
        )}
        {generations.map((call, index) => (
          <React.Fragment key={index}>
            <h3>{trans.__('Model call %1 of %2', index + 1, generations.length)}</h3>
            <dl>
              {summaryOf(call, trans).map(([name, value]) => (
                <React.Fragment key={name}>
                  <dt>{name}</dt>
                  <dd>{value}</dd>
                </React.Fragment>
              ))}
            </dl>
          </React.Fragment>
        ))}
      </div>
    ),
    buttons: [...(hasJson ? [copy] : []), Dialog.okButton({ label: trans.__('Close') })]
  });
  if (button.actions.includes('copy')) {
    Clipboard.copyToSystem(json);
  }
}

function summaryOf(call: IGeneration, trans: TranslationBundle): [string, string][] {
  const row = <T,>(
    name: string,
    value: T | null,
    format: (value: T) => string = String
  ): [string, string][] => (value === null ? [] : [[name, format(value)]]);
  return [
    ...row(trans.__('Model'), call.model),
    ...row(trans.__('Provider'), call.provider),
    ...row(trans.__('Finish reason'), call.finish_reason),
    ...row(trans.__('Input tokens'), call.input_tokens, formatCount),
    ...row(trans.__('Cached input tokens'), call.cached_input_tokens, formatCount),
    ...row(trans.__('Output tokens'), call.output_tokens, formatCount),
    ...row(trans.__('Reasoning tokens'), call.reasoning_tokens, formatCount),
    ...row(trans.__('Cost'), call.cost_usd, formatCost),
    ...row(trans.__('Time'), call.duration_ms, formatDuration),
    ...row(trans.__('Time to first token'), call.first_token_ms, formatDuration),
    ...row(trans.__('Response id'), call.response_id),
    ...row(trans.__('Request id'), call.request_id)
  ];
}
