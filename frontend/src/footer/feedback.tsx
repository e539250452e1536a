import { InputDialog } from '@jupyterlab/apputils';
import React from 'react';

import { attempt } from '../actions/failure';
import type { IFeedback, IMessage } from '../api/records';
import { useStore } from '../components/context';
import { IconButton } from '../components/icon-button';
import { commentIcon, thumbDownIcon, thumbUpIcon } from '../icons';

/**
 * The thumbs-up and thumbs-down buttons, and a comment button once the reply is rated. The buttons
 * show the stored feedback, so they change only after the store has saved a click.
 */
export function Feedback({ message }: { message: IMessage }): JSX.Element {
  const { changes, client, trans } = useStore();
  const { feedback } = message;

  const save = async (next: IFeedback | null) => {
    await attempt(trans, () => client.rate(message, next));
    changes.announce(message.conversation_id);
  };
  const thumb = (rating: IFeedback['rating']) => ({
    'aria-pressed': feedback?.rating === rating,
    onClick: () =>
      void save(feedback?.rating === rating ? null : { rating, comment: feedback?.comment ?? null })
  });
  const editComment = async ({ rating, comment }: IFeedback) => {
    const { value } = await InputDialog.getText({
      title: trans.__('Comment on This Reply'),
      label: rating === 1 ? trans.__('What was good?') : trans.__('What was wrong?'),
      okLabel: trans.__('Save'),
      text: comment ?? ''
    });
    if (value !== null) {
      await save({ rating, comment: value.trim() || null });
    }
  };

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
          onClick={() => void editComment(feedback)}
        />
      )}
    </>
  );
}
