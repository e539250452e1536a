/** The fields of the dialogs that rename, tag and delete a conversation. */

import type { TranslationBundle } from '@jupyterlab/translation';
import React, { useRef, useState } from 'react';

import type { ITagCount } from '../api/records';
import type { IForm } from './form-dialog';
import { suggestTags } from './tags';

export function titleForm(title: string, trans: TranslationBundle): IForm<string> {
  return {
    initial: title,
    render: onChange => (
      <label>
        {trans.__('Title (leave it empty to use the first message)')}
        <input
          type="text"
          className="jp-mod-styled"
          dir="auto"
          defaultValue={title}
          onFocus={event => event.target.value === title && event.target.select()}
          onChange={event => onChange(event.target.value)}
        />
      </label>
    )
  };
}

/** The value is the text of the field: the tags, with commas between them. */
export function tagsForm(
  tags: string[],
  known: ITagCount[],
  trans: TranslationBundle
): IForm<string> {
  const initial = tags.map(tag => `${tag}, `).join('');
  return {
    initial,
    render: onChange => <TagsField {...{ initial, known, onChange, trans }} />
  };
}

interface ITagsProps {
  initial: string;
  known: ITagCount[];
  onChange: (text: string) => void;
  trans: TranslationBundle;
}

function TagsField({ initial, known, onChange, trans }: ITagsProps): JSX.Element {
  const [text, setText] = useState(initial);
  const input = useRef<HTMLInputElement>(null);
  const change = (text: string) => {
    setText(text);
    onChange(text);
  };
  return (
    <>
      <label>
        {trans.__('Tags, separated by commas')}
        <input
          type="text"
          className="jp-mod-styled"
          ref={input}
          value={text}
          onFocus={({ target }) => target.setSelectionRange(text.length, text.length)}
          onChange={event => change(event.target.value)}
        />
      </label>
      <div
        className="jp-ChatStore-suggestions"
        role="group"
        aria-label={trans.__('Suggested tags')}
      >
        {suggestTags(known, text).map(({ tag, completed }) => (
          <button
            key={tag}
            className="jp-mod-styled"
            onClick={() => {
              input.current?.focus();
              change(completed);
            }}
          >
            {tag}
          </button>
        ))}
      </div>
    </>
  );
}

/** The value is whether to delete `file` too. */
export function deleteForm(
  title: string,
  file: string | null,
  trans: TranslationBundle
): IForm<boolean> {
  return {
    initial: false,
    render: onChange => (
      <>
        <p>{trans.__('Permanently delete "%1", with its attachments and feedback?', title)}</p>
        {file && (
          <label className="jp-ChatStore-checkbox">
            <input type="checkbox" onChange={event => onChange(event.target.checked)} />
            {trans.__('Also delete the file %1', file)}
          </label>
        )}
      </>
    )
  };
}
