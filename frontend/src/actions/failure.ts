import { Notification, showErrorMessage } from '@jupyterlab/apputils';
import type { TranslationBundle } from '@jupyterlab/translation';

import { describeError } from '../wording';

/** JupyterLab shows only this many characters of a notification. */
const LONGEST_NOTIFICATION = 140;

/** Run an action that the user asked for, and show an error notification if the action fails. */
export async function attempt(
  trans: TranslationBundle,
  action: () => Promise<unknown>
): Promise<void> {
  try {
    await action();
  } catch (error) {
    showFailure(describeError(error, trans), trans);
  }
}

/** Show an error notification. If the message is too long for one, a button shows all of it. */
export function showFailure(message: string, trans: TranslationBundle): void {
  const showAll = {
    label: trans.__('Show details'),
    callback: () => void showErrorMessage(trans.__('Chat History'), message)
  };
  const actions = message.length > LONGEST_NOTIFICATION ? [showAll] : [];
  Notification.error(message, { autoClose: false, actions });
}
