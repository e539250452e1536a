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
