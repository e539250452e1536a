import { Notification } from '@jupyterlab/apputils';
import type { TranslationBundle } from '@jupyterlab/translation';

import { describeError } from '../wording';

/** Do what the user asked for, and tell them if it fails. */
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
