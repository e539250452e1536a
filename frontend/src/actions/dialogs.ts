/** The actions that show a dialog before they change a conversation: rename, tag and delete. */

import { Dialog, InputDialog, showDialog } from '@jupyterlab/apputils';
import { type Contents, ServerConnection } from '@jupyterlab/services';

import type { StoreClient } from '../api/client';
import type { IConversation } from '../api/records';
import type { IChatStore } from '../tokens';
import { titleOf } from '../wording';

export async function rename({ client, trans }: IChatStore, id: string): Promise<void> {
  const text = (await client.conversation(id)).title ?? '';
  const { value } = await InputDialog.getText({
    title: trans.__('Rename Conversation'),
    label: trans.__('Title (leave it empty to use the first message)'),
    okLabel: trans.__('Rename'),
    text
  });
  if (value !== null && value !== text) {
    await client.update(id, { title: value.trim() || null });
  }
}

export async function editTags({ client, trans }: IChatStore, id: string): Promise<void> {
  const text = (await client.conversation(id)).tags.join(', ');
  const { value } = await InputDialog.getText({
    title: trans.__('Edit Tags'),
    label: trans.__('Tags, separated by commas'),
    okLabel: trans.__('Save'),
    text
  });
  if (value !== null && value !== text) {
    const tags = value.split(',').map(tag => tag.trim());
    await client.update(id, { tags: [...new Set(tags)].filter(Boolean) });
  }
}

export async function confirmAndDelete(
  { client, trans }: IChatStore,
  contents: Contents.IManager,
  id: string
): Promise<void> {
  const conversation = await client.conversation(id);
  const file = await chatFileOf(conversation, client, contents);
  const { button, isChecked } = await showDialog({
    title: trans.__('Delete Conversation'),
    body: trans.__(
      'Permanently delete "%1", with its attachments and feedback?',
      titleOf(conversation, trans)
    ),
    checkbox: file ? { label: trans.__('Also delete the file %1', file) } : null,
    buttons: [Dialog.cancelButton(), Dialog.warnButton({ label: trans.__('Delete') })],
    defaultButton: 0
  });
  if (button.accept) {
    await client.delete(id);
    if (file && isChecked) {
      await contents.delete(file);
    }
  }
}

/** The path of the conversation's `.chat` file, or null if this server has no such file. */
async function chatFileOf(
  { id, path }: IConversation,
  client: StoreClient,
  contents: Contents.IManager
): Promise<string | null> {
  // The stored path may be relative to another server's root. Under this server's root, the same
  // path could be the file of a different chat, which we must not offer to delete.
  if (!path?.endsWith('.chat') || !(await client.conversationsAt(path)).some(c => c.id === id)) {
    return null;
  }
  try {
    await contents.get(path, { content: false });
    return path;
  } catch (error) {
    if (error instanceof ServerConnection.ResponseError && error.response.status === 404) {
      return null;
    }
    throw error;
  }
}
