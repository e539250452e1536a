import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';

import type { IMessagePage } from '../src/api/client';
import { MessageLog } from '../src/models/message-log';
import { TranscriptModel } from '../src/transcript/model';
import { add, api, loaded, nextChange, range, Rig, update } from './support';

const MESSAGES = '/conversations/chat/messages';

const numbered = (first: number, last: number) =>
  range(first, last).map(seq => ({ id: `m${seq}`, role: 'user', body: `Message ${seq}` }));
const append = (first: number, last: number) =>
  api('POST', MESSAGES, { messages: numbered(first, last) });
const edit = (seq: number, body = 'Edited') => api('PATCH', `${MESSAGES}/m${seq}`, { body });
const remove = (seq: number) => api('DELETE', `${MESSAGES}/m${seq}`);
const seqs = (log: MessageLog) => log.messages.map(({ seq }) => seq);

let rig: Rig;
/** A log of a conversation with 25 messages, in pages of 10. */
let log: MessageLog;

beforeEach(async () => {
  rig = await Rig.withEmptyStore();
  await add('chat', numbered(1, 25));
  log = await loaded(new MessageLog(rig.store, 'chat', 10));
  rig.requests.length = 0;
});

describe('paging', () => {
  test('a log opens at the newest page, and grows back to the first message', async () => {
    for (const first of [16, 6]) {
      expect([seqs(log), log.hasEarlier, log.hasLater]).toEqual([range(first, 25), true, false]);
      await log.loadEarlier();
    }
    expect([seqs(log), log.hasEarlier]).toEqual([range(1, 25), false]);
    await Promise.all([log.loadEarlier(), log.loadLater()]);
    expect(rig.requests).toHaveLength(2);
  });

  test('moving to a message loads the page around it, which grows to the last message', async () => {
    await log.moveTo(8);
    for (const last of [13, 23]) {
      expect([seqs(log), log.hasEarlier, log.hasLater]).toEqual([range(4, last), true, true]);
      await log.loadLater();
    }
    expect([seqs(log), log.hasLater]).toEqual([range(4, 25), false]);
  });

  test('two loads at once give two different pages', async () => {
    await Promise.all([log.loadEarlier(), log.loadEarlier()]);
    expect(seqs(log)).toEqual(range(1, 25));
  });

  test('a transcript loads a page for a jump only if the message is not loaded', async () => {
    await append(26, 200);
    const transcript = await loaded(new TranscriptModel(rig.store, 'chat'));
    for (const [place, first, last] of [
      [160, 151, 200],
      [60, 36, 85],
      ['start', 1, 26],
      ['end', 151, 200]
    ] as const) {
      await transcript.jumpTo(place);
      expect([transcript.target, seqs(transcript)]).toEqual([{ place }, range(first, last)]);
    }
  });
});

describe('a transcript', () => {
  test('the start is found when the first message is deleted, but not in an outage', async () => {
    await append(26, 200);
    await remove(1);
    const transcript = await loaded(new TranscriptModel(rig.store, 'chat'));
    rig.onAnswer = () => Promise.reject(new Error('down'));
    await transcript.jumpTo('start');
    expect([transcript.target.place, transcript.error]).toEqual(['end', expect.any(Error)]);
    rig.onAnswer = () => undefined;
    await transcript.jumpTo('start');
    expect([seqs(transcript), transcript.hasEarlier]).toEqual([range(2, 26), false]);
  });

  test('a jump that an outage stopped is made by the first update that works', async () => {
    await append(26, 200);
    const transcript = await loaded(new TranscriptModel(rig.store, 'chat'));
    rig.onAnswer = () => Promise.reject(new Error('down'));
    await transcript.jumpTo(8);
    await update(transcript);
    rig.onAnswer = () => undefined;
    await update(transcript);
    expect([transcript.target.place, transcript.error]).toEqual([8, null]);
    expect(seqs(transcript)).toEqual(range(1, 33));
  });

  test('a fork follows its original, and takes relative links from its file', async () => {
    await add('first', numbered(1, 1), { path: 'sub/a.chat' });
    await api('POST', '/conversations/first/fork', { id: 'fork' });
    const transcript = await loaded(new TranscriptModel(rig.store, 'fork'));
    expect(transcript).toMatchObject({ original: { id: 'first' }, basePath: 'sub/a.chat' });
    await api('DELETE', '/conversations/first');
    rig.changed('first');
    await nextChange(transcript);
    expect(transcript).toMatchObject({ original: 'deleted', basePath: '', isGone: false });
  });
});

describe('merging changes', () => {
  test('an event brings edits, deletions and new messages, in order', async () => {
    await log.loadEarlier();
    const untouched = log.messages[1];
    await append(26, 27);
    await Promise.all([edit(26), edit(6), remove(20)]);
    rig.changed('chat');
    await nextChange(log);
    expect(seqs(log)).toEqual([...range(6, 19), ...range(21, 27)]);
    expect(log.messages.filter(m => m.body === 'Edited').map(m => m.seq)).toEqual([6, 26]);
    // React skips a message whose object is the same.
    expect(log.messages[1]).toBe(untouched);
  });

  test('changes outside the loaded range are left for paging to bring', async () => {
    await log.moveTo(8);
    await Promise.all([edit(3), edit(13), edit(14), append(26, 26)]);
    await update(log);
    expect(seqs(log)).toEqual(range(4, 13));
    await log.loadEarlier();
    expect(log.messages.filter(m => m.body === 'Edited').map(m => m.seq)).toEqual([3, 13]);
  });

  test('no messages are requested for another conversation, or if nothing changed', async () => {
    await edit(25);
    await update(log);
    rig.requests.length = 0;
    rig.changed('other');
    await update(log);
    expect(rig.requests.map(url => url.pathname.split('/').at(-1))).toEqual(['chat']);
  });

  test('a change made while a page is loading is not missed', async () => {
    rig.onAnswer = url => url.pathname.endsWith('/messages') && edit(25);
    await log.moveTo(null);
    rig.onAnswer = () => undefined;
    await update(log);
    expect(log.messages.at(-1)?.body).toBe('Edited');
  });

  test('a failed update keeps the messages, and the next update brings the change', async () => {
    await append(26, 26);
    rig.onAnswer = url => url.pathname.endsWith('/messages') && Promise.reject(new Error('down'));
    await update(log);
    expect([seqs(log), log.error]).toEqual([range(16, 25), expect.any(Error)]);
    rig.onAnswer = () => Promise.reject(new Error('down'));
    await update(log);
    expect([seqs(log), log.isGone]).toEqual([range(16, 25), false]);
    rig.onAnswer = () => undefined;
    await update(log);
    expect([seqs(log), log.error]).toEqual([range(16, 26), null]);
  });

  test("too many changes to merge cause a reload, near the reader's place", async () => {
    await append(26, 250);
    await update(log);
    expect(seqs(log)).toEqual(range(241, 250));
    await log.moveTo(8);
    await append(251, 500);
    await update(log);
    expect(seqs(log)).toEqual(range(9, 18));
  });

  test('a page that failed to load is given up if its conversation is then deleted', async () => {
    await api('DELETE', '/conversations/chat');
    await log.loadEarlier();
    expect(log.error).toMatchObject({ reason: 'conversation_not_found' });
    await update(log);
    expect(log).toMatchObject({ isGone: true, error: null });
  });

  test('a deleted conversation empties the log, until its id is used again', async () => {
    await api('DELETE', '/conversations/chat');
    await update(log);
    expect(log).toMatchObject({ isGone: true, conversation: null, messages: [], error: null });
    await add('chat', numbered(1, 2));
    await update(log);
    expect([seqs(log), log.isGone]).toEqual([[1, 2], false]);
  });

  test.each([
    ['a higher version', 40, false],
    ['the same creation time', 12, true]
  ])('a replaced conversation with %s is loaded afresh', async (_, count, isSameTime) => {
    const fields = isSameTime ? { created_at: log.conversation?.created_at } : {};
    await api('DELETE', '/conversations/chat');
    await add('chat', numbered(1, count), fields);
    await update(log);
    expect(seqs(log)).toEqual(range(count - 9, count));
  });

  test.each([1, 2, 3])('after random steps, the log is a slice of the store (%i)', async seed => {
    const below = (limit: number) => (seed = (seed * 48271) % 2147483647) % limit;
    let count = 25;
    const alive = range(1, count);
    const steps = [
      () => {
        alive.push(++count);
        return append(count, count);
      },
      () => edit(alive[below(alive.length)]!, `Edit ${seed}`),
      () => remove(alive.splice(below(alive.length), 1)[0]!),
      () => log.loadEarlier(),
      () => log.loadLater(),
      () => log.moveTo(alive[below(alive.length)]!)
    ];
    for (let round = 0; round < 15; round++) {
      for (let step = 0; step < 4; step++) {
        await steps[below(steps.length)]!();
      }
      await update(log);
      const { messages } = await api<IMessagePage>('GET', `${MESSAGES}?limit=1000`);
      const first = log.hasEarlier ? seqs(log)[0]! : 1;
      const last = log.hasLater ? seqs(log).at(-1)! : count;
      expect(log.messages).not.toEqual([]);
      expect(log.messages).toEqual(messages.filter(({ seq }) => seq >= first && seq <= last));
    }
  });
});

test('a transcript notices the end of an unfinished reply without an event', async () => {
  await add('crashed', [{ id: 'r', role: 'assistant', body: 'Half', status: 'streaming' }]);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const transcript = await loaded(new TranscriptModel(rig.store, 'crashed'));
  const refresh = vi.spyOn(transcript, 'refresh');
  await api('PATCH', '/conversations/crashed/messages/r', { status: 'interrupted' });
  vi.advanceTimersByTime(3000);
  expect(refresh).toHaveBeenCalledOnce();
  await nextChange(transcript);
  expect(transcript.messages[0]?.status).toBe('interrupted');
});
