import type { IConversation } from '../api/records';
import { StoreModel } from '../models/store-model';
import type { IChatStore } from '../tokens';

/** The path of the conversation's own notebook, which the store updates when it is renamed. */
export function notebookOf({ path }: IConversation): string | null {
  return path?.endsWith('.ipynb') ? path : null;
}

/** Finds a fork's notebook: that of its original, or of the original's original, and so on. */
export class OriginalNotebook extends StoreModel {
  /** The path that the notebook last had, or null if none has been found. */
  path: string | null = null;

  constructor(
    store: IChatStore,
    private readonly _originalId: string
  ) {
    super(store);
  }

  protected follows(conversationId: string): boolean {
    return this._originals.has(conversationId);
  }

  protected async update(): Promise<void> {
    this._originals.clear();
    let id: string | undefined = this._originalId;
    // Imported conversations can name each other in a circle.
    while (id !== undefined && !this._originals.has(id)) {
      this._originals.add(id);
      const original: IConversation = await this.store.client.conversation(id);
      const path = notebookOf(original);
      if (path) {
        this.path = path;
        return;
      }
      id = original.forked_from?.conversation_id;
    }
  }

  private readonly _originals = new Set<string>();
}
