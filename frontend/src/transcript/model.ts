import type { IConversation } from '../api/records';
import { MessageLog } from '../models/message-log';
import type { IChatStore } from '../tokens';
import type { Hit } from './hit';

const PAGE = 50;

/** A place in a conversation: one of its ends, or a message's `seq`. */
export type Place = 'start' | 'end' | number;

/** A transcript's model: the loaded messages, and the place that the view should scroll to. */
export class TranscriptModel extends MessageLog {
  /**
   * The place to scroll to, and what a search found there. Each jump makes a new object, so that
   * the view scrolls even when it jumps to the same place twice.
   */
  target: { place: Place; hit?: Hit } = { place: 'end' };
  /** The conversation that this one is a fork of. It is null if there is none, or none is loaded. */
  original: IConversation | 'deleted' | null = null;

  constructor(
    store: IChatStore,
    readonly id: string
  ) {
    super(store, id, PAGE);
  }

  /** The file that relative links start from. A fork that has no file yet uses its original's. */
  get basePath(): string {
    const originalPath = this.original === 'deleted' ? null : this.original?.path;
    return this.conversation?.path ?? originalPath ?? '';
  }

  /** Scroll the view to a place, loading that page if needed. */
  async jumpTo(place: Place, hit?: Hit): Promise<void> {
    const arrive = () => (this.target = { place, hit });
    if (this._isLoaded(place)) {
      arrive();
      this.stateChanged.emit();
    } else {
      await this.moveTo(place === 'end' ? null : place === 'start' ? 1 : place, arrive);
    }
  }

  protected override follows(conversationId: string): boolean {
    return (
      super.follows(conversationId) ||
      conversationId === this.conversation?.forked_from?.conversation_id
    );
  }

  protected override async update(): Promise<void> {
    await super.update();
    const origin = this.conversation?.forked_from;
    this.original = origin ? ((await this.find(origin.conversation_id)) ?? 'deleted') : null;
  }

  private _isLoaded(place: Place): boolean {
    if (typeof place === 'number') {
      return this.messages.some(({ seq }) => seq === place);
    }
    return this.conversation !== null && !(place === 'end' ? this.hasLater : this.hasEarlier);
  }
}
