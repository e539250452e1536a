import { MessageLog } from '../models/message-log';
import type { IChatStore } from '../tokens';

const PAGE = 50;

export class TranscriptModel extends MessageLog {
  /** Where the view was last sent: a message, or the end. Each jump makes a new object. */
  target: { seq: number | null } = { seq: null };

  constructor(
    store: IChatStore,
    readonly id: string
  ) {
    super(store, id, PAGE);
  }

  async jumpTo(seq: number | null): Promise<void> {
    const isLoaded = seq === null ? !this.hasLater : this.messages.some(m => m.seq === seq);
    if (!isLoaded) {
      await this.moveTo(seq);
    }
    this.target = { seq };
    this.stateChanged.emit();
  }
}
