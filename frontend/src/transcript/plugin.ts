import { ILabShell, ILayoutRestorer, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { WidgetTracker } from '@jupyterlab/apputils';
import { INotebookTracker } from '@jupyterlab/notebook';
import { IRenderMimeRegistry } from '@jupyterlab/rendermime';

import { attempt } from '../actions/failure';
import { CommandIDs, taking } from '../commands';
import { reveal } from '../shell';
import { IChatStore } from '../tokens';
import { openCell } from './cell-link';
import { Hit, type ISnippet } from './hit';
import { TranscriptPanel } from './panel';
import { renderersFor } from './renderers';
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
    const renderersAt = (path: string) =>
      renderersFor(path, store, rendermime, app.serviceManager.contents);

    commands.addCommand(CommandIDs.open, {
      label: trans.__('Open Conversation'),
      describedBy: taking('id', 'seq', 'hit'),
      execute: async ({ id, seq, hit }) => {
        if (typeof id !== 'string') {
          throw new Error(`${CommandIDs.open} needs the id of a conversation.`);
        }
        const known = tracker.find(({ model }) => model.id === id);
        const panel = known ?? new TranscriptPanel(store, renderersAt, notebooks, id);
        // Start the jump before showing the panel. Otherwise the panel would first load the newest
        // page, only to discard it.
        const found = hit ? new Hit(hit as ISnippet) : undefined;
        const jump = typeof seq === 'number' ? panel.model.jumpTo(seq, found) : null;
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
