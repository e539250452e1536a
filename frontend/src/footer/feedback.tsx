import { Dialog } from '@jupyterlab/apputils';
import React, { useState } from 'react';

import { attempt } from '../actions/failure';
import { type IForm, showFormDialog } from '../actions/form-dialog';
import type { IFeedback, IMessage } from '../api/records';
import { useStore } from '../components/context';
import { IconButton } from '../components/icon-button';
import { commentIcon, thumbDownIcon, thumbUpIcon } from '../icons';
import { FeedbackEditor } from './feedback-editor';

/**
 * The thumbs-up and thumbs-down buttons, and a comment button once the reply is rated. The buttons
 * show the stored feedback, so they change only after the store has saved a click.
 */
export function Feedback({ message }: { message: IMessage }): JSX.Element {
  const store = useStore();
  const { trans } = store;
  const { feedback } = message;
  const [editor] = useState(() => new FeedbackEditor(store));

  const thumb = (rating: IFeedback['rating']) => ({
    'aria-pressed': feedback?.rating === rating,
    onClick: () => void attempt(trans, () => editor.press(message, rating))
  });
  const editComment = ({ rating, comment }: IFeedback) =>
    showFormDialog(trans, {
      title: trans.__('Comment on This Reply'),
      button: Dialog.okButton({ label: trans.__('Save') }),
      form: commentForm(
        rating === 1 ? trans.__('What was good?') : trans.__('What was wrong?'),
        editor.unsavedComment ?? comment ?? ''
      ),
      submit: text => editor.comment(message, rating, text)
    });

  return (
    <>
      <IconButton icon={thumbUpIcon} label={trans.__('Good reply')} {...thumb(1)} />
      <IconButton icon={thumbDownIcon} label={trans.__('Bad reply')} {...thumb(-1)} />
      {feedback && (
        <IconButton
          icon={commentIcon}
          label={
            feedback.comment
              ? trans.__('Edit comment: %1', feedback.comment)
              : trans.__('Add a comment')
          }
          className={feedback.comment ? 'jp-mod-active' : undefined}
          aria-haspopup="dialog"
          onClick={() => void attempt(trans, () => editComment(feedback))}
        />
      )}
    </>
  );
}

function commentForm(question: string, initial: string): IForm<string> {
  return {
    initial,
    render: onChange => (
      <label>
        {question}
        <input
          type="text"
          className="jp-mod-styled"
          dir="auto"
          defaultValue={initial}
          onChange={event => onChange(event.target.value)}
        />
      </label>
    )
  };
}
