import type { TranslationBundle } from '@jupyterlab/translation';
import type { CommandRegistry } from '@lumino/commands';
import { Token } from '@lumino/coreutils';

import type { Changes } from './api/changes';
import type { StoreClient } from './api/client';

/** The services that all of this extension's plugins, models and views share. */
export interface IChatStore {
  readonly client: StoreClient;
  readonly changes: Changes;
  readonly commands: CommandRegistry;
  readonly trans: TranslationBundle;
}

export const IChatStore = new Token<IChatStore>('jupyter-chat-store:IChatStore');
