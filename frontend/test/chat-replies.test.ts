import type { IChatModel } from '@jupyter/chat';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';

import { ChatReplies } from '../src/footer/chat-replies';
import { add, api, loaded, nextChange, range, Rig } from './support';

const FILE = { path: 'a.chat', host_id: 'chat-id' };

const prompt = (id: string) => ({ id, role: 'user', body: 'Why?' });
const reply = (id: string, fields = {}) => ({ id, role: 'assistant', body: 'Because.', ...fields });

let rig: Rig;
beforeEach(async () => {
  rig = await Rig.withEmptyStore();
});

/** The replies for a chat panel that shows `FILE`, with messages that have these ids. */
function repliesOf(...ids: string[]): ChatReplies {
  const chat = { id: FILE.host_id, name: FILE.path, messages: ids.map(id => ({ id })) };
  return new ChatReplies(rig.store, chat as unknown as IChatModel);
}

test('a chat is found by both its path and its id, even if it is stored later', async () => {
  await add('copy', [reply('r')], { ...FILE, path: 'copy.chat' });
  await add('older', [reply('r')], { ...FILE, host_id: 'older-id' });
  const replies = await loaded(repliesOf('r'));
  expect(replies.under('r')).toBeUndefined();
  await add('mine', [reply('r')], FILE);
  rig.changed('mine');
  await nextChange(replies);
  expect(replies.under('r')?.conversation_id).toBe('mine');
});

test('a footer goes under its reply, or under the prompt if the reply was filtered out', async () => {
  const messages = [
    prompt('p1'),
    reply('r1', { reply_to: 'p1' }),
    reply('not-in-panel', { reply_to: 'p1' }),
    prompt('p2'),
    reply('filtered', { reply_to: 'p2', body: '' }),
    prompt('p3'),
    reply('tools', { reply_to: 'p3', body: '', tool_calls: [{ id: 't', name: 'run' }] }),
    prompt('p4'),
    reply('empty', { reply_to: 'p4', body: '' }),
    reply('renamed', { host_id: 'in-panel' })
  ];
  await add('mine', messages, FILE);
  const shown = ['p1', 'r1', 'p2', 'p3', 'p4', 'empty', 'in-panel'];
  const replies = await loaded(repliesOf(...shown));
  const footers = Object.fromEntries(shown.map(id => [id, replies.under(id)?.id]));
  expect(footers).toEqual({ r1: 'r1', p2: 'filtered', empty: 'empty', 'in-panel': 'renamed' });
});

test('a long chat gets all its footers, the newest first', async () => {
  const ids = range(1, 510).map(number => `r${number}`);
  const messages = ids.map(id => reply(id));
  await add('mine', messages, FILE);
  const replies = repliesOf(...ids);
  const counts: number[] = [];
  replies.stateChanged.connect(() => counts.push(ids.filter(id => replies.under(id)).length));
  await loaded(replies);
  expect(counts).toEqual([500, 510]);
});

test('the end of an unfinished reply is noticed without an event, and then nothing is asked', async () => {
  await add('mine', [reply('r', { status: 'streaming' })], FILE);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const replies = await loaded(repliesOf('r'));
  const refresh = vi.spyOn(replies, 'refresh');
  await api('PATCH', '/conversations/mine/messages/r', { status: 'interrupted' });
  vi.advanceTimersByTime(3000);
  await nextChange(replies);
  expect(replies.under('r')?.status).toBe('interrupted');
  vi.advanceTimersByTime(60_000);
  expect(refresh).toHaveBeenCalledOnce();
});
