import { ILabShell, ILayoutRestorer, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { WidgetTracker } from '@jupyterlab/apputils';
import { INotebookTracker } from '@jupyterlab/notebook';
import { IRenderMimeRegistry } from '@jupyterlab/rendermime';

import { attempt } from '../actions/failure';
import { CommandIDs, taking } from '../commands';
import { reveal } from '../shell';
import { IChatStore } from '../tokens';
import { openCell } from './cell-link';
import { TranscriptPanel } from './panel';
import { ITranscriptTracker } from './tokens';

export const transcriptPlugin: JupyterFrontEndPlugin<ITranscriptTracker> = {
  id: 'jupyter-chat-store:transcript',
  description: 'Shows the transcript of a stored conversation.',
  autoStart: true,
  provides: ITranscriptTracker,
  requires: [IChatStore, IRenderMimeRegistry],
  optional: [ILabShell, ILayoutRestorer, INotebookTracker],
  activate: (
    app,
    store: IChatStore,
    rendermime: IRenderMimeRegistry,
    labShell: ILabShell | null,
    restorer: ILayoutRestorer | null,
    notebooks: INotebookTracker | null
  ) => {
    const { commands, trans } = store;
    const tracker = new WidgetTracker<TranscriptPanel>({ namespace: 'chat-store-transcript' });

    commands.addCommand(CommandIDs.open, {
      label: trans.__('Open Conversation'),
      describedBy: taking('id', 'seq'),
      execute: async ({ id, seq }) => {
        if (typeof id !== 'string') {
          throw new Error(`${CommandIDs.open} needs the id of a conversation.`);
        }
        const known = tracker.find(({ model }) => model.id === id);
        const panel = known ?? new TranscriptPanel(store, rendermime, id);
        // Start the jump before showing the panel. Otherwise the panel would first load the newest
        // page, only to discard it.
        const jump = typeof seq === 'number' ? panel.model.jumpTo(seq) : null;
        reveal(app.shell, labShell, panel);
        await Promise.all([jump, known ? null : tracker.add(panel)]);
      }
    });

    commands.addCommand(CommandIDs.openCell, {
      label: trans.__('Open Cell'),
      describedBy: taking('path', 'cellId'),
      execute: ({ path, cellId }) =>
        attempt(trans, () => openCell(app, notebooks, trans, path as string, cellId))
    });

    if (labShell) {
      void restorer?.restore(tracker, {
        command: CommandIDs.open,
        args: ({ model }) => ({ id: model.id }),
        name: ({ model }) => model.id
      });
    }
    return tracker;
  }
};
