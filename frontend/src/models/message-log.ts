import { StoreError } from '../api/client';
import type { IConversation, IMessage } from '../api/records';
import type { IChatStore } from '../tokens';
import { StoreModel } from './store-model';

/** If more messages than this have changed, reloading is cheaper than merging the changes. */
const MOST_CHANGES = 200;
/** How long to go without news of an unfinished reply before asking the server. */
const SILENCE_MS = 3000;

/**
 * The loaded part of one conversation: a range of consecutive messages, with no gaps.
 *
 * The range grows by a page at either end on request. Edits, deletions and new messages are merged
 * in as the store reports them.
 */
export class MessageLog extends StoreModel {
  /** The conversation's record. It is null before the first load, and after a deletion. */
  conversation: IConversation | null = null;
  messages: readonly IMessage[] = [];
  /** Whether the store said that the conversation doesn't exist. */
  isGone = false;

  constructor(
    store: IChatStore,
    protected conversationId: string | null,
    private readonly _pageSize: number
  ) {
    super(store);
    this.stateChanged.connect(() => this._askAgainIfWaiting());
  }

  get hasEarlier(): boolean {
    return this._first !== -Infinity;
  }

  get hasLater(): boolean {
    return this._last !== Infinity;
  }

  /**
   * Replace the loaded messages with the page around `seq`, or the newest page if it is null.
   * `onLoaded` is called once the page is there, which may be only after a retry.
   */
  moveTo(seq: number | null, onLoaded?: () => void): Promise<void> {
    return this._withId(id => this._load(id, seq).then(onLoaded));
  }

  loadEarlier(): Promise<void> {
    return this._withId(id => this.prepend(id));
  }

  loadLater(): Promise<void> {
    return this._withId(async id => {
      if (this.hasLater) {
        const page = await this.store.client.messages(id, {
          after: this._last,
          limit: this._pageSize
        });
        this.messages = [...this.messages, ...page.messages];
        this._last = (page.has_more && page.messages.at(-1)?.seq) || Infinity;
      }
    });
  }

  override dispose(): void {
    clearTimeout(this._timer);
    super.dispose();
  }

  /**
   * Whether a change may come without an event, as the end of an unfinished reply may. A server
   * that starts after a crash marks the reply as interrupted before the events socket is back.
   */
  protected get isWaiting(): boolean {
    return this.messages.some(({ status }) => status === 'streaming');
  }

  protected follows(conversationId: string): boolean {
    return conversationId === this.conversationId;
  }

  protected async update(): Promise<void> {
    const id = this.conversationId;
    if (id === null) {
      return;
    }
    const known = this.conversation;
    if (!known) {
      return this._load(id, null);
    }
    const latest = await this._read(id);
    // A conversation can be deleted and a new one made with the same id. The new conversation's
    // versions start over, so they can't be compared with the version that we know.
    if (latest && (latest.created_at !== known.created_at || latest.version < known.version)) {
      return this._load(id, null);
    }
    if (latest && latest.version > known.version) {
      const page = await this.store.client.messages(id, {
        changed_since: known.version,
        limit: MOST_CHANGES
      });
      // Undoing an import removes messages without a trace, so only the count shows it.
      const deleted = page.messages.filter(message => message.deleted).length;
      if (page.has_more || latest.message_count < known.message_count - deleted) {
        return this._load(id, this.hasLater ? this._last : null);
      }
      this._apply(page.messages);
      this.conversation = latest;
    }
  }

  /** Load the page before the first loaded message. Call this only from a queued task. */
  protected async prepend(id: string): Promise<void> {
    if (this.hasEarlier) {
      const page = await this.store.client.messages(id, {
        before: this._first,
        limit: this._pageSize
      });
      this.messages = [...page.messages, ...this.messages];
      this._first = (page.has_more && page.messages[0]?.seq) || -Infinity;
    }
  }

  /** Fetch a conversation's record, or null if the conversation doesn't exist. */
  protected async find(id: string): Promise<IConversation | null> {
    try {
      return await this.store.client.conversation(id);
    } catch (error) {
      if (error instanceof StoreError && error.reason === 'conversation_not_found') {
        return null;
      }
      throw error;
    }
  }

  private _askAgainIfWaiting(): void {
    clearTimeout(this._timer);
    if (this.isWaiting) {
      this._timer = setTimeout(() => this.refresh(), SILENCE_MS);
    }
  }

  /** Queue a task that needs the conversation's id. The task is skipped if there is no id yet. */
  private _withId(task: (id: string) => Promise<void>): Promise<void> {
    return this.enqueue(async () => {
      if (this.conversationId !== null) {
        await task(this.conversationId);
      }
    });
  }

  /** Discard the loaded messages, and load the page around `seq` or the newest page. */
  private async _load(id: string, seq: number | null): Promise<void> {
    // Read the conversation before its messages. A change made while the messages load then has a
    // higher version than the one we keep, so the next update picks the change up.
    const conversation = await this._read(id);
    if (!conversation) {
      return;
    }
    const { client } = this.store;
    const limit = seq === null ? this._pageSize : Math.ceil(this._pageSize / 2);
    const [earlier, later] = await Promise.all([
      client.messages(id, { before: seq === null ? undefined : seq + 1, limit }),
      seq === null ? null : client.messages(id, { after: seq, limit })
    ]);
    this.conversation = conversation;
    this.messages = [...earlier.messages, ...(later?.messages ?? [])];
    this._first = (earlier.has_more && earlier.messages[0]?.seq) || -Infinity;
    this._last = (later?.has_more && later.messages.at(-1)?.seq) || Infinity;
  }

  /** Fetch the conversation's record. If it doesn't exist, empty this model and return null. */
  private async _read(id: string): Promise<IConversation | null> {
    const conversation = await this.find(id);
    this.isGone = conversation === null;
    if (this.isGone) {
      this.conversation = null;
      this.messages = [];
      this._first = -Infinity;
      this._last = Infinity;
    }
    return conversation;
  }

  /** Merge changed messages into the loaded ones, dropping any deleted or outside the range. */
  private _apply(changed: IMessage[]): void {
    const bySeq = new Map([...this.messages, ...changed].map(message => [message.seq, message]));
    this.messages = [...bySeq.values()]
      .filter(({ deleted, seq }) => !deleted && seq >= this._first && seq <= this._last)
      .sort((a, b) => a.seq - b.seq);
  }

  /**
   * The `seq` at each end of the loaded range. An end is infinite once it reaches that end of the
   * conversation, so that new messages fall inside the range.
   */
  private _first = -Infinity;
  private _last = Infinity;
  private _timer?: ReturnType<typeof setTimeout>;
}
