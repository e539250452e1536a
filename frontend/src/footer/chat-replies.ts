import type { IChatModel } from '@jupyter/chat';

import type { IMessage } from '../api/records';
import { MessageLog } from '../models/message-log';
import type { IChatStore } from '../tokens';

const PAGE = 500;

/** The typings that we build against predate `id`. */
type Chat = IChatModel & { readonly id?: string };

/** The stored replies of a chat that is open in a panel. All its footers share one of these. */
export class ChatReplies extends MessageLog {
  constructor(
    store: IChatStore,
    private readonly _chat: Chat
  ) {
    super(store, null, PAGE);
  }

  /** The stored reply whose footer goes under the panel's message with this id. */
  under(hostId: string): IMessage | undefined {
    return this._replies.get(hostId);
  }

  /** A chat has no conversation until its first message is stored, under an id we can't know. */
  protected override follows(conversationId: string): boolean {
    return !this.conversation || super.follows(conversationId);
  }

  protected override async update(): Promise<void> {
    if (!this.conversation) {
      const { id, name } = this._chat;
      // A copied file shares its id with the original, and a new file may reuse a path.
      const found = await this.store.client.conversationsAt(name);
      this.conversationId = found.find(({ host_id }) => !id || host_id === id)?.id ?? null;
    }
    await super.update();
    this._index();
    // The panel shows every message. The newest are in view, so they needn't wait for the rest.
    while (this.conversation && this.hasEarlier && !this.isDisposed) {
      this.stateChanged.emit();
      await this.prepend(this.conversation.id);
      this._index();
    }
  }

  private _index(): void {
    const shown = new Set(this._chat.messages.map(({ id }) => id));
    const hostIds = new Map<string | null, string>();
    this._replies.clear();
    for (const message of this.messages) {
      const hostId =
        message.host_id !== null && shown.has(message.host_id) ? message.host_id : message.id;
      hostIds.set(message.id, hostId);
      if (message.role === 'assistant') {
        this._replies.set(hostId, message);
        // A reply that was filtered whole never reaches the panel. Its prompt gets the warning.
        const prompt = hostIds.get(message.reply_to);
        if (prompt && !message.body && !shown.has(hostId) && message.tool_calls.length === 0) {
          this._replies.set(prompt, message);
        }
      }
    }
  }

  private readonly _replies = new Map<string, IMessage>();
}
