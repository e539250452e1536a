import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { Notification } from '@jupyterlab/apputils';
import { ITranslator, nullTranslator } from '@jupyterlab/translation';

import { actionsPlugin } from './actions/plugin';
import { Changes } from './api/changes';
import { StoreClient } from './api/client';
import { footerPlugin } from './footer/plugin';
import { historyPlugin } from './history/plugin';
import { IChatStore } from './tokens';
import { transcriptPlugin } from './transcript/plugin';
import { usagePlugin } from './usage/plugin';

const REFUSAL_EVENT = 'https://events.jupyter.org/jupyter_chat_store/refusal/v1';

/** The chat panel only says that it can't open a chat. This says why the server refused it. */
const refusalPlugin: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-chat-store:refusals',
  description: 'Shows why a damaged chat could not be repaired.',
  autoStart: true,
  activate: ({ serviceManager }) => {
    serviceManager.events.stream.connect((_, event) => {
      if (event.schema_id === REFUSAL_EVENT && typeof event.reason === 'string') {
        Notification.error(event.reason, { autoClose: 15_000 });
      }
    });
  }
};

const storePlugin: JupyterFrontEndPlugin<IChatStore> = {
  id: 'jupyter-chat-store:store',
  description: "Provides the chat store's REST client, and a signal of its changes.",
  provides: IChatStore,
  optional: [ITranslator],
  activate: ({ commands, serviceManager }, translator: ITranslator | null) => {
    const changes = new Changes(serviceManager.events);
    // No event arrives for another server's writes, or for changes made while the events socket was
    // down. So assume that anything may have changed when the user returns to the tab.
    window.addEventListener('focus', () => changes.announce(null));
    return {
      client: new StoreClient(serviceManager.serverSettings),
      changes,
      commands,
      trans: (translator ?? nullTranslator).load('jupyter_chat_store')
    };
  }
};

export default [
  storePlugin,
  refusalPlugin,
  historyPlugin,
  transcriptPlugin,
  actionsPlugin,
  footerPlugin,
  usagePlugin
];
