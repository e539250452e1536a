import type { JupyterFrontEnd } from '@jupyterlab/application';
import { type INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';
import type { TranslationBundle } from '@jupyterlab/translation';

/** Open a notebook, select one of its cells and scroll to that cell. */
export async function openCell(
  app: JupyterFrontEnd,
  notebooks: INotebookTracker | null,
  trans: TranslationBundle,
  path: string,
  cellId: unknown
): Promise<void> {
  // Look for an open notebook first. In Notebook 7, `docmanager:open` opens a new browser tab even
  // for the notebook that this page shows.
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
    // `scrollToItem` rejects if another scroll is requested before it finishes, which is harmless.
    await notebook.scrollToItem(index, 'center').catch(() => undefined);
    // In a notebook that has only just opened, `scrollToItem` misses because the cell has not been
    // drawn yet. Wait for the cell, and scroll again.
    const cell = notebook.widgets[index];
    await cell?.ready;
    await new Promise(requestAnimationFrame);
    cell?.node.scrollIntoView();
  }
}
