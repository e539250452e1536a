import { afterEach, beforeEach, expect, test, vi } from 'vitest';

import { StoreModel } from '../src/models/store-model';
import { Rig } from './support';

/** A model of the conversation "mine", which only counts its updates. */
class Counter extends StoreModel {
  updates = 0;

  override enqueue(task: () => Promise<void>): Promise<void> {
    return super.enqueue(task);
  }

  protected follows(conversationId: string): boolean {
    return conversationId === 'mine';
  }

  protected update(): Promise<void> {
    this.updates++;
    return Promise.resolve();
  }
}

let rig: Rig;
let model: Counter;

beforeEach(() => {
  vi.useFakeTimers();
  rig = new Rig();
  model = new Counter(rig.store);
});
afterEach(() => void vi.useRealTimers());

async function updatesAfter(ms: number): Promise<number> {
  await vi.advanceTimersByTimeAsync(ms);
  return model.updates;
}

test('a model updates for its own conversation or an unknown one, and never polls', async () => {
  rig.changed('other');
  rig.events.emit({ schema_id: 'another/extension', conversation_id: 'mine' });
  expect(await updatesAfter(60_000)).toBe(0);
  rig.changed('mine');
  expect(await updatesAfter(60_000)).toBe(1);
  rig.store.changes.announce(null);
  expect(await updatesAfter(60_000)).toBe(2);
});

test('a burst of changes costs one update at once, and one after a pause', async () => {
  for (let count = 0; count < 20; count++) {
    rig.changed('mine');
    expect(await updatesAfter(10)).toBe(1);
  }
  expect(await updatesAfter(60_000)).toBe(2);
});

test('a paused model waits, and updates on resuming only if something changed', async () => {
  model.paused = false;
  expect(await updatesAfter(1000)).toBe(1);
  model.paused = true;
  model.paused = false;
  expect(await updatesAfter(1000)).toBe(1);
  model.paused = true;
  rig.changed('mine');
  rig.changed('mine');
  expect(await updatesAfter(1000)).toBe(1);
  model.paused = false;
  expect(await updatesAfter(1000)).toBe(2);
});

test('a disposed model drops the update that was waiting, and its views', async () => {
  rig.changed('mine');
  rig.changed('mine');
  const render = vi.fn();
  model.stateChanged.connect(render);
  model.dispose();
  expect(await updatesAfter(1000)).toBe(1);
  expect(render).not.toHaveBeenCalled();
});

test('a quick task waits for a slow task that came before it', async () => {
  const finished: number[] = [];
  for (const ms of [300, 10]) {
    void model.enqueue(async () => {
      await new Promise(resolve => setTimeout(resolve, ms));
      finished.push(ms);
    });
  }
  await vi.runAllTimersAsync();
  expect(finished).toEqual([300, 10]);
});

test("the views see a task's error until a later task succeeds", async () => {
  const seen: unknown[] = [];
  model.stateChanged.connect(() => seen.push(model.error));
  const error = new Error('down');
  await model.enqueue(() => Promise.reject(error));
  await model.enqueue(() => Promise.resolve());
  expect(seen).toEqual([error, null]);
});

test('trying again repeats the task that failed, and then updates the other models', async () => {
  const other = new Counter(rig.store);
  const task = vi.fn().mockRejectedValueOnce(new Error('down')).mockRejectedValueOnce('still down');
  model.paused = true;
  await model.enqueue(task);
  await model.retry();
  await updatesAfter(1000);
  expect([model.error, other.updates]).toEqual(['still down', 0]);

  await model.retry();
  await updatesAfter(1000);
  expect(task).toHaveBeenCalledTimes(3);
  expect([model.error, other.updates]).toEqual([null, 1]);
  other.dispose();
});
