import type { IFeedback, IMessage } from '../api/records';
import type { IChatStore } from '../tokens';

/**
 * Changes the feedback on one reply without losing its comment.
 *
 * The store replaces feedback whole, and a view's copy of a message lags behind the store. So
 * changes are made one at a time, and each starts from what the store has at that moment.
 */
export class FeedbackEditor {
  /** What the user last typed as a comment, if saving it failed. */
  unsavedComment: string | null = null;

  constructor(private readonly _store: IChatStore) {}

  /** Rate the reply, or take the rating back if it is the same. A later rating gets the comment. */
  press(message: IMessage, rating: IFeedback['rating']): Promise<void> {
    return this._change(message, stored => {
      const comment = stored ? stored.comment : this._withdrawnComment;
      this._withdrawnComment = comment;
      return stored?.rating === rating ? null : { rating, comment };
    });
  }

  /** Save a comment. `rating` is used only if the stored rating has been taken back meanwhile. */
  async comment(message: IMessage, rating: IFeedback['rating'], text: string): Promise<void> {
    this.unsavedComment = text;
    await this._change(message, stored => ({
      rating: stored?.rating ?? rating,
      comment: text.trim() || null
    }));
    this.unsavedComment = null;
  }

  private _change(
    message: IMessage,
    changed: (stored: IFeedback | null) => IFeedback | null
  ): Promise<void> {
    const { changes, client } = this._store;
    const saved = this._queue.then(async () => {
      const { feedback } = await client.message(message.conversation_id, message.id);
      await client.rate(message, changed(feedback));
      changes.announce(message.conversation_id);
    });
    this._queue = saved.catch(() => undefined);
    return saved;
  }

  private _queue = Promise.resolve();
  private _withdrawnComment: string | null = null;
}
