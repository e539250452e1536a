import { Notification } from '@jupyterlab/apputils';
import type { TranslationBundle } from '@jupyterlab/translation';

import { describeError } from '../wording';

/** Run an action that the user asked for, and show an error notification if the action fails. */
export async function attempt(
  trans: TranslationBundle,
  action: () => Promise<unknown>
): Promise<void> {
  try {
    await action();
  } catch (error) {
    Notification.error(describeError(error, trans), { autoClose: false });
  }
}
