import { afterEach, expect, test, vi } from 'vitest';

import { UsageModel } from '../src/usage/model';
import { add, loaded, nextChange, Rig } from './support';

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
  expect(model.report?.days).toHaveLength(30);
  expect(model.report?.byModel.total.input_tokens).toBe(321);

  model.setDayCount(7);
  await nextChange(model);
  const { days, byModel } = model.report!;
  expect(days.map(({ date }) => date.getDate())).toEqual([26, 27, 28, 29, 1, 2, 3]);
  const tokens = days.map(({ rows }) => rows.map(row => row.input_tokens));
  expect(tokens).toEqual([[20], [], [], [], [], [], [300]]);
  expect(byModel.total.input_tokens).toBe(320);
});
