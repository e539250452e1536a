import type { IChatModel, MessageFooterSectionProps } from '@jupyter/chat';
import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import React, { useCallback, useSyncExternalStore } from 'react';

import { StoreContext } from '../components/context';
import { IChatStore } from '../tokens';
import { ChatReplies } from './chat-replies';
import { FooterSlot } from './slot';

export const footerPlugin: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-chat-store:footer',
  description: "Adds a footer to each reply in Jupyter AI's chat panel.",
  autoStart: true,
  requires: [IChatStore],
  activate: async (app, store: IChatStore) => {
    // `@jupyter/chat` exists only if jupyterlab-chat is installed. Listing its token in `optional`
    // would need a static import, which would stop all our plugins from loading without it.
    const chat = await import('@jupyter/chat').catch(() => null);
    const registry = chat && (await app.resolveOptionalService(chat.IMessageFooterRegistry));
    registry?.addSection({ position: 'left', component: footerOf(store) });
  }
};

/** Make the component that the chat panel renders under each message. */
function footerOf(store: IChatStore): React.FC<MessageFooterSectionProps> {
  const chats = new Map<IChatModel, { replies: ChatReplies; footers: number }>();

  /**
   * Call `slot` whenever a chat's stored replies change, and return a function that unsubscribes.
   * The chat's first footer creates its `ChatReplies`, and the last to unmount disposes of it.
   */
  function subscribe(model: IChatModel, slot: () => void): () => void {
    if (!chats.has(model)) {
      chats.set(model, { replies: new ChatReplies(store, model), footers: 0 });
    }
    const chat = chats.get(model)!;
    if (chat.footers++ === 0) {
      chat.replies.refresh();
    }
    chat.replies.stateChanged.connect(slot);
    return () => {
      chat.replies.stateChanged.disconnect(slot);
      if (--chat.footers === 0) {
        chats.delete(model);
        chat.replies.dispose();
      }
    };
  }

  return function ChatFooter({ model, message }) {
    const reply = useSyncExternalStore(
      useCallback(slot => subscribe(model, slot), [model]),
      () => chats.get(model)?.replies.under(message.id)
    );
    return (
      <StoreContext.Provider value={store}>
        <FooterSlot
          reply={reply}
          isUnderPrompt={message.id !== reply?.id && message.id !== reply?.host_id}
        />
      </StoreContext.Provider>
    );
  };
}
