import type { IAttachment, IChatModel, IChatTracker } from '@jupyter/chat';
import type { JupyterFrontEnd } from '@jupyterlab/application';
import type { Contents } from '@jupyterlab/services';
import type { Widget } from '@lumino/widgets';

import type { IMessage } from '../api/records';
import { CommandIDs } from '../commands';
import type { IChatStore } from '../tokens';

/** The command that opens a chat panel. It exists only if jupyterlab-chat is installed. */
const OPEN_CHAT = 'jupyterlab-chat:open';
const DISCARD_EVENT = 'https://events.jupyter.org/jupyter_chat_store/discard/v1';

/** A chat in the main area or the side panel. These are newer than the typings that we build with. */
type Panel = Widget & { model: IChatModel & { readonly id?: string }; name?: string };
type SidePanel = Widget & { unsetLoadedModel?: (name: string) => void };

/** Opens conversations in jupyterlab-chat's panels, and closes the panels of deleted chats. */
export class ChatPanels {
  constructor(
    private readonly _app: JupyterFrontEnd,
    private readonly _store: IChatStore,
    private readonly _inSidePanel: boolean
  ) {
    const { commands, serviceManager } = _app;
    // jupyterlab-chat adds its command late in start-up, when a restored transcript may already be
    // on screen. Tell that transcript to show its "Continue in chat" button.
    commands.commandChanged.connect((_, { id, type }) => {
      if (id === OPEN_CHAT && type === 'added') {
        commands.notifyCommandChanged(CommandIDs.continue);
      }
    });
    serviceManager.events.stream.connect((_, event) => {
      if (event.schema_id === DISCARD_EVENT) {
        void this._close(({ model }) => model.id === event.chat_id);
      }
    });
  }

  get isAvailable(): boolean {
    return this._app.commands.hasCommand(OPEN_CHAT);
  }

  /** Open a conversation's chat, with `draft` in the input box. A missing file is restored. */
  async open(conversationId: string, draft?: IMessage): Promise<void> {
    const filepath = await this._store.client.restore(conversationId);
    await this._app.commands.execute(OPEN_CHAT, { filepath, inSidePanel: this._inSidePanel });
    const [panel] = await this._find(panel => this._pathOf(panel) === filepath);
    // If the chat can't be opened, jupyterlab-chat says why. Don't wait for it to be ready, which
    // it never is if the user closes it first.
    void panel?.model.ready.then(
      () => offerInput(panel.model, draft),
      () => undefined
    );
  }

  /**
   * Run an action that deletes a conversation, and close the chat whose file it deletes too. The
   * server's event does the same in every window, but only if it records the chat.
   */
  async closingDeleted(action: () => Promise<unknown>): Promise<void> {
    const { fileChanged } = this._app.serviceManager.contents;
    const slot = (_: unknown, { type, oldValue }: Contents.IChangedArgs) => {
      if (type === 'delete') {
        void this._close(panel => this._pathOf(panel) === oldValue?.path);
      }
    };
    fileChanged.connect(slot);
    try {
      await action();
    } finally {
      fileChanged.disconnect(slot);
    }
  }

  private async _close(matches: (panel: Panel) => boolean): Promise<void> {
    for (const panel of await this._find(matches)) {
      const parent: SidePanel | null = panel.parent;
      if (parent?.unsetLoadedModel && panel.name) {
        parent.unsetLoadedModel(panel.name);
      } else {
        panel.dispose(); // `close` would offer to save the file.
      }
    }
  }

  private async _find(matches: (panel: Panel) => boolean): Promise<Panel[]> {
    if (!this.isAvailable) {
      return [];
    }
    // A static import would stop all our plugins from loading without jupyterlab-chat.
    const chat = await import('@jupyter/chat');
    const tracker: IChatTracker | null = await this._app.resolveOptionalService(chat.IChatTracker);
    return tracker?.filter(matches) ?? [];
  }

  private _pathOf({ model }: Panel): string {
    return this._app.serviceManager.contents.localPath(model.name);
  }
}

/** Focus a chat's input box, with any draft's text and attached files in it. */
function offerInput({ input }: IChatModel, draft: IMessage | undefined): void {
  if (draft) {
    input.value = draft.body;
    for (const reference of draft.references) {
      if (reference.type === 'file' || reference.type === 'notebook') {
        input.addAttachment?.(reference as unknown as IAttachment);
      }
    }
  }
  input.focus();
}
