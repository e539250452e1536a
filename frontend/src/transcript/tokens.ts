import type { IWidgetTracker } from '@jupyterlab/apputils';
import { Token } from '@lumino/coreutils';

import type { TranscriptPanel } from './panel';

/** Keeps track of the open transcripts, and of which transcript is the current one. */
export type ITranscriptTracker = IWidgetTracker<TranscriptPanel>;

export const ITranscriptTracker = new Token<ITranscriptTracker>(
  'jupyter-chat-store:ITranscriptTracker'
);
