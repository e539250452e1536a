import type { IChatModel } from '@jupyter/chat';
import { ServerConnection } from '@jupyterlab/services';

import type { IMessage } from '../api/records';
import { MessageLog } from '../models/message-log';
import type { IChatStore } from '../tokens';

const PAGE = 500;

/** The model of a chat panel. `id` is newer than the `@jupyter/chat` typings that we build with. */
type Chat = IChatModel & { readonly id?: string };

/**
 * The stored replies of a chat that is open in a chat panel. All the footers in that panel share
 * one instance, so that they don't each make requests.
 */
export class ChatReplies extends MessageLog {
  constructor(
    store: IChatStore,
    private readonly _chat: Chat
  ) {
    super(store, null, PAGE);
  }

  /**
   * Find the stored reply whose footer goes under a message, given the message's id in the panel.
   */
  under(hostId: string): IMessage | undefined {
    return this._replies.get(hostId);
  }

  /**
   * Follow every change until the chat's conversation is found. The conversation is created when
   * the chat's first message is stored, and we can't know its id in advance.
   */
  protected override follows(conversationId: string): boolean {
    return !this.conversation || super.follows(conversationId);
  }

  protected override async update(): Promise<void> {
    if (!this.conversation) {
      const { id, name } = this._chat;
      // Match both the path and the chat's id, because neither is enough alone: a copied file has
      // the same id as the original, and a new file may have the path of an old file.
      const found = await this.store.client.conversationsAt(name);
      this.conversationId = found.find(({ host_id }) => !id || host_id === id)?.id ?? null;
    }
    await super.update();
    this._index();
    // The panel shows the whole chat, so load every page. Update the footers before each further
    // page, so that the newest messages, which are the ones in view, don't wait for the rest.
    while (this.conversation && this.hasEarlier && !this.isDisposed) {
      this.stateChanged.emit();
      await this.prepend(this.conversation.id);
      this._index();
    }
  }

  /** Footers have no "Try again" button, so they also keep asking while the server is away. */
  protected override get isWaiting(): boolean {
    return super.isWaiting || this.error instanceof ServerConnection.NetworkError;
  }

  /** Work out which of the panel's messages each stored reply's footer goes under. */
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
        // The panel has no message for a reply that was empty or was filtered out entirely. Put
        // that reply's footer under the prompt.
        const prompt = hostIds.get(message.reply_to);
        if (prompt && !message.body && !shown.has(hostId) && message.tool_calls.length === 0) {
          this._replies.set(prompt, message);
        }
      }
    }
  }

  private readonly _replies = new Map<string, IMessage>();
}
