import type { TranslationBundle } from '@jupyterlab/translation';
import type { CommandRegistry } from '@lumino/commands';
import { Token } from '@lumino/coreutils';

import type { Changes } from './api/changes';
import type { StoreClient } from './api/client';

/** What every view needs. */
export interface IChatStore {
  readonly client: StoreClient;
  readonly changes: Changes;
  readonly commands: CommandRegistry;
  readonly trans: TranslationBundle;
}

export const IChatStore = new Token<IChatStore>('jupyter-chat-store:IChatStore');
