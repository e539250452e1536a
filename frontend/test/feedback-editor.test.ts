import { beforeEach, expect, test } from 'vitest';

import type { IMessage } from '../src/api/records';
import { FeedbackEditor } from '../src/footer/feedback-editor';
import { add, Rig } from './support';

let rig: Rig;
let editor: FeedbackEditor;
/** The view's copy of the reply, which these tests never bring up to date. */
let reply: IMessage;

const stored = async () => (await rig.store.client.message('c', 'r')).feedback;

beforeEach(async () => {
  rig = await Rig.withEmptyStore();
  await add('c', [{ id: 'r', role: 'assistant', body: 'Because.' }]);
  editor = new FeedbackEditor(rig.store);
  reply = await rig.store.client.message('c', 'r');
});

test('the other thumb keeps a comment that is still being saved', async () => {
  await Promise.all([
    editor.press(reply, 1),
    editor.comment(reply, 1, ' Too short '),
    editor.press(reply, -1)
  ]);
  expect(await stored()).toEqual({ rating: -1, comment: 'Too short' });
});

test('a comment comes back with the next rating after a rating was taken back', async () => {
  await editor.comment(reply, 1, 'Too short');
  await editor.press(reply, 1);
  expect(await stored()).toBeNull();
  await editor.press(reply, -1);
  expect(await stored()).toEqual({ rating: -1, comment: 'Too short' });
});

test('a comment that could not be saved is held until it is', async () => {
  rig.onAnswer = () => Promise.reject(new Error('Away'));
  await expect(editor.comment(reply, 1, 'Too short')).rejects.toThrow('Away');
  expect(editor.unsavedComment).toBe('Too short');
  rig.onAnswer = () => undefined;
  await editor.comment(reply, 1, 'Too short');
  expect([editor.unsavedComment, (await stored())?.comment]).toEqual([null, 'Too short']);
});
