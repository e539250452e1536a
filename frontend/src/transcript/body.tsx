import type { ReadonlyJSONObject } from '@lumino/coreutils';
import React from 'react';

import { splitPrompt } from './markdown';
import { Rendered } from './rendered';

interface IProps {
  role: string;
  text: string;
  mimeModel?: ReadonlyJSONObject | null;
}

/**
 * The text of a message, or of one of its revisions. A reply is Markdown. A prompt is shown as it
 * was typed, because people paste code and logs without fences, and Markdown would mangle those.
 */
export function Body({ role, text, mimeModel }: IProps): JSX.Element | null {
  if (role === 'assistant' || mimeModel) {
    return text || mimeModel ? <Rendered markdown={text} mimeModel={mimeModel} /> : null;
  }
  return (
    <>
      {splitPrompt(text).map((part, index) =>
        part.isMarkdown ? (
          <Rendered key={index} markdown={part.text} />
        ) : (
          <p key={index} className="jp-ChatStore-typed" dir="auto">
            {part.text}
          </p>
        )
      )}
    </>
  );
}
