import { StoreError } from '../api/client';
import type { IConversation } from '../api/records';
import { StoreModel } from '../models/store-model';
import type { IChatStore } from '../tokens';

/** The conversation that a link leads to, which may be renamed or deleted while the link shows. */
export class LinkedConversation extends StoreModel {
  /** Null until the server has answered. */
  conversation: IConversation | null = null;

  constructor(
    store: IChatStore,
    private readonly _id: string
  ) {
    super(store);
  }

  get isDeleted(): boolean {
    return this.error instanceof StoreError && this.error.status === 404;
  }

  protected follows(conversationId: string): boolean {
    return conversationId === this._id;
  }

  protected async update(): Promise<void> {
    this.conversation = await this.store.client.conversation(this._id);
  }
}
