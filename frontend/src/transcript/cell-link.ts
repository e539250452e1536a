import type { JupyterFrontEnd } from '@jupyterlab/application';
import { type INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';
import { ServerConnection } from '@jupyterlab/services';
import type { TranslationBundle } from '@jupyterlab/translation';
import { useEffect, useState } from 'react';

import type { IConversation } from '../api/records';
import { useStore } from '../components/context';
import { notebookOf, OriginalNotebook } from './original-notebook';

/**
 * A hook that gives the current path of the notebook that a conversation's cells are in, or null if
 * that is unknown. A message's own `cell.path` is not updated when the notebook is renamed.
 */
export function useNotebookOf(conversation: IConversation | null): string | null {
  const store = useStore();
  const originalId = conversation?.forked_from?.conversation_id;
  const [inherited, setInherited] = useState<string | null>(null);
  useEffect(() => {
    if (originalId === undefined) {
      return;
    }
    const model = new OriginalNotebook(store, originalId);
    model.stateChanged.connect(() => setInherited(model.path));
    model.refresh();
    return () => model.dispose();
  }, [store, originalId]);
  return conversation && (notebookOf(conversation) ?? inherited);
}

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
    (await openNotebook(app, trans, path));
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

async function openNotebook(
  app: JupyterFrontEnd,
  trans: TranslationBundle,
  path: string
): Promise<unknown> {
  try {
    await app.serviceManager.contents.get(path, { content: false });
  } catch (error) {
    if (error instanceof ServerConnection.ResponseError && error.response.status === 404) {
      throw new Error(trans.__('The notebook %1 has been moved or deleted.', path), {
        cause: error
      });
    }
    throw error;
  }
  return app.commands.execute('docmanager:open', { path });
}
