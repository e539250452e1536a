import type { IWidgetTracker } from '@jupyterlab/apputils';
import type { TranslationBundle } from '@jupyterlab/translation';
import type { CommandRegistry } from '@lumino/commands';
import { Token } from '@lumino/coreutils';

import type { Changes } from './api/changes';
import type { StoreClient } from './api/client';
import type { TranscriptPanel } from './transcript/panel';

/** What every view needs. */
export interface IChatStore {
  readonly client: StoreClient;
  readonly changes: Changes;
  readonly commands: CommandRegistry;
  readonly trans: TranslationBundle;
}

export const IChatStore = new Token<IChatStore>('jupyter-chat-store:IChatStore');

export type ITranscriptTracker = IWidgetTracker<TranscriptPanel>;

export const ITranscriptTracker = new Token<ITranscriptTracker>(
  'jupyter-chat-store:ITranscriptTracker'
);

/** A command that acts on a conversation takes its `id`, by default the current transcript's. */
export const CommandIDs = {
  showHistory: 'chat-store:show-history',
  showUsage: 'chat-store:show-usage',
  import: 'chat-store:import',
  open: 'chat-store:open',
  openCell: 'chat-store:open-cell',
  continue: 'chat-store:continue',
  fork: 'chat-store:fork',
  rename: 'chat-store:rename',
  tag: 'chat-store:tag',
  pin: 'chat-store:pin',
  unpin: 'chat-store:unpin',
  archive: 'chat-store:archive',
  unarchive: 'chat-store:unarchive',
  export: 'chat-store:export',
  delete: 'chat-store:delete'
} as const;
