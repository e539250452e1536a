import type { JupyterFrontEnd } from '@jupyterlab/application';
import { type INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';
import type { TranslationBundle } from '@jupyterlab/translation';

/** Show a notebook, with a cell of it selected. */
export async function openCell(
  app: JupyterFrontEnd,
  notebooks: INotebookTracker | null,
  trans: TranslationBundle,
  path: string,
  cellId: unknown
): Promise<void> {
  // Notebook 7 would move even this page's own notebook to a new browser tab.
  const panel: unknown =
    notebooks?.find(({ context }) => context.localPath === path) ??
    (await app.commands.execute('docmanager:open', { path }));
  if (!(panel instanceof NotebookPanel) || panel.isDisposed) {
    return;
  }
  app.shell.activateById(panel.id);
  await Promise.all([panel.context.ready, panel.revealed]);
  if (typeof cellId === 'string') {
    const notebook = panel.content;
    const index = notebook.widgets.findIndex(cell => cell.model.id === cellId);
    if (index < 0) {
      throw new Error(trans.__('That cell is no longer in %1.', path));
    }
    notebook.deselectAll();
    notebook.activeCellIndex = index;
    // It rejects if another scroll is asked for first, which is no failure.
    await notebook.scrollToItem(index, 'center').catch(() => undefined);
    // In a notebook that has only just opened, that misses: the cell has not been drawn yet.
    const cell = notebook.widgets[index];
    await cell?.ready;
    await new Promise(requestAnimationFrame);
    cell?.node.scrollIntoView();
  }
}
