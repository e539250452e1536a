/** The actions that show a dialog before they change a conversation: rename, tag and delete. */

import { Dialog } from '@jupyterlab/apputils';
import { type Contents, ServerConnection } from '@jupyterlab/services';

import type { StoreClient } from '../api/client';
import type { IConversation } from '../api/records';
import type { IChatStore } from '../tokens';
import { describeError, titleOf } from '../wording';
import { deleteForm, tagsForm, titleForm } from './dialog-forms';
import { showFormDialog } from './form-dialog';
import { LONGEST_TAG, tagChanges } from './tags';

export async function rename({ client, trans }: IChatStore, id: string): Promise<void> {
  const before = (await client.conversation(id)).title ?? '';
  await showFormDialog(trans, {
    title: trans.__('Rename Conversation'),
    button: Dialog.okButton({ label: trans.__('Rename') }),
    form: titleForm(before, trans),
    submit: async title => {
      if (title !== before) {
        await client.update(id, { title: title.trim() || null });
      }
    }
  });
}

export async function editTags({ client, trans }: IChatStore, id: string): Promise<void> {
  const [{ tags }, known] = await Promise.all([client.conversation(id), client.tagCounts()]);
  await showFormDialog(trans, {
    title: trans.__('Edit Tags'),
    button: Dialog.okButton({ label: trans.__('Save') }),
    form: tagsForm(tags, known, trans),
    submit: async text => {
      // Send only the differences, so that what another tab has changed meanwhile is kept.
      const { add, remove } = tagChanges(tags, text);
      if (add.some(tag => [...tag].length > LONGEST_TAG)) {
        throw new Error(trans.__('A tag can have at most %1 characters.', LONGEST_TAG));
      }
      if (add.length + remove.length > 0) {
        await client.changeTags(id, add, remove);
      }
    }
  });
}

export async function confirmAndDelete(
  { client, trans }: IChatStore,
  contents: Contents.IManager,
  id: string
): Promise<void> {
  const conversation = await client.conversation(id);
  const file = await chatFileOf(conversation, client, contents);
  let isDeleted = false;
  await showFormDialog(trans, {
    title: trans.__('Delete Conversation'),
    button: Dialog.warnButton({ label: trans.__('Delete') }),
    form: deleteForm(titleOf(conversation, trans), file, trans),
    submit: async withFile => {
      if (!isDeleted) {
        await client.delete(id);
        isDeleted = true;
      }
      if (file && withFile) {
        await contents.delete(file).catch((error: unknown) => {
          const why = describeError(error, trans);
          throw new Error(trans.__('The conversation is deleted, but its file is not. %1', why));
        });
      }
    }
  });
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
