import { MessageLog } from '../models/message-log';
import type { IChatStore } from '../tokens';

const PAGE = 50;

/** A transcript's model: the loaded messages, and the place that the view should scroll to. */
export class TranscriptModel extends MessageLog {
  /**
   * The message to scroll to, or the end of the conversation if `seq` is null. Each jump makes a
   * new object, so that the view scrolls even when it jumps to the same place twice.
   */
  target: { seq: number | null } = { seq: null };

  constructor(
    store: IChatStore,
    readonly id: string
  ) {
    super(store, id, PAGE);
  }

  /** Scroll the view to a message, or to the end if `seq` is null, loading that page if needed. */
  async jumpTo(seq: number | null): Promise<void> {
    const isLoaded = seq === null ? !this.hasLater : this.messages.some(m => m.seq === seq);
    if (!isLoaded) {
      await this.moveTo(seq);
    }
    this.target = { seq };
    this.stateChanged.emit();
  }
}
