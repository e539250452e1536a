import { afterEach, expect, test, vi } from 'vitest';

import { UsageModel } from '../src/usage/model';
import { add, loaded, nextChange, range, Rig, update } from './support';

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

function replyAt(time: string, tokens: number): object {
  const call = { model: 'o3', input_tokens: tokens, created_at: `${time}:00+09:00` };
  return { role: 'assistant', generations: [call] };
}

test('every day of the period has its own calls, by the local calendar', async () => {
  vi.stubEnv('TZ', 'Asia/Tokyo');
  vi.setSystemTime('2020-03-03T05:00:00+09:00');
  const rig = await Rig.withEmptyStore();
  await add('chat', [
    replyAt('2020-02-25T23:59', 1),
    replyAt('2020-02-26T00:01', 20),
    replyAt('2020-03-03T04:00', 300)
  ]);
  const model = await loaded(new UsageModel(rig.store));
  expect(model.report?.timeline.bars).toHaveLength(30);
  expect(model.report?.byModel.total.input_tokens).toBe(321);

  model.choose({ period: 7 });
  await nextChange(model);
  const { timeline, byModel } = model.report!;
  expect(timeline.bars.map(({ date }) => date.getDate())).toEqual([26, 27, 28, 29, 1, 2, 3]);
  const tokens = timeline.bars.map(({ rows }) => rows.map(row => row.input_tokens));
  expect(tokens).toEqual([[20], [], [], [], [], [], [300]]);
  expect(byModel.total.input_tokens).toBe(320);
});

test('a long period has a bar for every month from its first call to its last', async () => {
  vi.stubEnv('TZ', 'Asia/Tokyo');
  const rig = await Rig.withEmptyStore();
  await add('chat', [replyAt('2011-12-31T23:59', 1), replyAt('2012-03-01T00:01', 20)]);
  const model = new UsageModel(rig.store);
  model.choices = { ...model.choices, period: { first: '0001-01-01', last: '2012-12-31' } };
  const { unit, bars } = (await loaded(model)).report!.timeline;
  expect(unit).toBe('month');
  expect(bars.map(({ date }) => date.getMonth())).toEqual([11, 0, 1, 2]);
  expect(bars.map(({ rows }) => rows.map(row => row.input_tokens))).toEqual([[1], [], [], [20]]);
});

test('a failed update leaves no figures behind', async () => {
  const rig = await Rig.withEmptyStore();
  const model = await loaded(new UsageModel(rig.store));
  expect(model.report).not.toBeNull();
  rig.onAnswer = () => Promise.reject(new Error('down'));
  await update(model);
  expect(model.report).toBeNull();
});

test('replies that were cut off in either way are listed once each, the newest first', async () => {
  const rig = await Rig.withEmptyStore();
  // The newest 60 hit the token limit, and every tenth of all 90 was interrupted.
  const replies = range(1, 90).map(number => ({
    role: 'assistant',
    created_at: new Date(Date.UTC(2015, 0, number)).toISOString(),
    status: number % 10 ? 'complete' : 'interrupted',
    generations: [{ finish_reason: number > 30 ? 'length' : 'stop' }]
  }));
  await add('chat', replies);
  const model = new UsageModel(rig.store);
  model.choices = { by: 'model', trouble: 'cutOff', period: { first: '', last: '9999-12-31' } };
  const shown = () => model.report?.replies.items.map(({ message }) => message.seq);
  await loaded(model);
  expect(shown()).toEqual(range(41, 90).reverse());

  await model.loadMoreReplies();
  await update(model);
  expect(shown()).toEqual([10, 20, ...range(30, 90)].reverse());
  expect(model.report?.replies.hasMore).toBe(false);
});
