/** Export conversations to the user's computer, and import them from it. */

import { Notification } from '@jupyterlab/apputils';
import type { TranslationBundle } from '@jupyterlab/translation';

import type { IChatStore } from '../tokens';
import { describeError } from '../wording';
import { showFailure } from './failure';
import { announceImport } from './import-report';

/**
 * How long an exported file's URL stays valid. A browser may not have begun to save the file by the
 * time that `link.click()` returns.
 */
const DOWNLOAD_GRACE_MS = 60_000;
/** An import that takes longer than this gets a progress notification. */
const QUICK_IMPORT_MS = 1000;

export function exportFormats(trans: TranslationBundle): Map<string, string> {
  return new Map([
    ['markdown', trans.__('Markdown')],
    ['ipynb', trans.__('Notebook')],
    ['chat', trans.__('Chat File')],
    ['json', trans.__('JSON')],
    ['openai', trans.__('OpenAI Messages')]
  ]);
}

export async function download({ client }: IChatStore, id: string, format: string): Promise<void> {
  saveFile(await client.export(id, format));
}

/** Have the browser save a file on the user's computer. */
export function saveFile(file: File): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(file);
  link.download = file.name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_GRACE_MS);
}

export function chooseAndImport(store: IChatStore): void {
  const input = document.createElement('input');
  input.type = 'file';
  input.multiple = true;
  input.onchange = async () => {
    for (const file of input.files ?? []) {
      await importFile(store, file);
    }
  };
  input.click();
}

async function importFile(store: IChatStore, file: File): Promise<void> {
  const { changes, client, trans } = store;
  // Show progress only for a slow import. JupyterLab ignores changes to a notification that it
  // hasn't drawn yet, so the notification of a quick import could not be dismissed.
  let progress: string | undefined;
  const timer = setTimeout(() => {
    progress = Notification.emit(trans.__('Importing %1…', file.name), 'in-progress', {
      autoClose: false
    });
  }, QUICK_IMPORT_MS);
  try {
    announceImport(store, file.name, await client.import(file));
  } catch (error) {
    showFailure(trans.__('Could not import %1. %2', file.name, describeError(error, trans)), trans);
  }
  clearTimeout(timer);
  if (progress) {
    Notification.dismiss(progress);
  }
  changes.announce(null);
}
