import { beforeEach, expect, test, vi } from 'vitest';

import { HistoryModel, type IFilters } from '../src/history/model';
import { add, api, loaded, nextChange, range, Rig, update } from './support';

const said = (body: string) => [{ role: 'user', body }];

let rig: Rig;
beforeEach(async () => {
  rig = await Rig.withEmptyStore();
});

function titles({ found }: HistoryModel): (string | null)[] {
  return found!.listing.items.map(({ title }) => title);
}

/** Change the filters, and give the titles that are then listed. */
async function filtered(model: HistoryModel, changes: Partial<IFilters>): Promise<unknown[]> {
  model.filter(changes);
  await vi.waitUntil(() => model.applied === model.filters, { timeout: 20_000, interval: 5 });
  return titles(model);
}

test('pinned conversations come first, and a refresh keeps the rows that were loaded', async () => {
  await add('pinned', [], { pinned: true });
  await Promise.all(range(1, 110).map(number => add(`c${number}`)));
  const model = await loaded(new HistoryModel(rig.store));
  expect(titles(model)).toHaveLength(50);
  await model.loadMore();
  expect(new Set(titles(model)).size).toBe(100);

  await add('newest', [], { tags: ['birds'] });
  rig.changed('newest');
  await nextChange(model);
  expect(titles(model).slice(0, 2)).toEqual(['pinned', 'newest']);
  expect(titles(model)).toHaveLength(100);
  expect(model.tags).toEqual(['birds']);
  // A change of filters starts again from one page.
  expect(await filtered(model, { archived: false })).toHaveLength(50);
});

test('the filters narrow the list, and a search includes archived conversations', async () => {
  await add('plain', said('Penguins swim'));
  await add('tagged', said('Penguins dive'), { tags: ['birds'] });
  await add('shelved', said('Penguins nest'), { tags: ['birds'], archived: true });
  const model = await loaded(new HistoryModel(rig.store));
  expect(await filtered(model, { query: '  ' })).toEqual(['tagged', 'plain']);
  expect(await filtered(model, { tag: 'birds' })).toEqual(['tagged']);
  expect(await filtered(model, { archived: true })).toEqual(['shelved']);
  const found = await filtered(model, { archived: false, query: 'penguins' });
  expect([model.found?.kind, found.sort()]).toEqual(['matches', ['shelved', 'tagged']]);
});

test('the notebook filter follows the current notebook, and is empty without one', async () => {
  await add('first', said('Penguins swim'), { path: 'first.ipynb' });
  await add('second', said('Penguins dive'), { path: 'second.ipynb', archived: true });
  const model = await loaded(new HistoryModel(rig.store));
  rig.requests.length = 0;
  expect(await filtered(model, { notebookOnly: true })).toEqual([]);
  expect(await filtered(model, { query: 'penguins' })).toEqual([]);
  expect(rig.requests).toEqual([]);
  model.setNotebook('second.ipynb');
  await nextChange(model);
  expect(titles(model)).toEqual(['second']);
  expect(await filtered(model, { query: '' })).toEqual([]);
  expect(await filtered(model, { archived: true })).toEqual(['second']);
});

test('the best matches are listed only if no message has all the words', async () => {
  await add('swimming', said('Penguins swim'));
  await add('depth', said('A penguin dives deep'));
  const model = await loaded(new HistoryModel(rig.store));
  expect(await filtered(model, { query: 'penguins swim' })).toEqual(['swimming']);
  expect(model.found).toMatchObject({ match: 'all' });
  const question = { query: 'how deep do penguins dive' };
  expect(await filtered(model, question)).toEqual(['depth', 'swimming']);
  expect(model.found).toMatchObject({ match: 'best' });
});

test('typing a word makes one search', async () => {
  await add('chat', said('Penguins swim'));
  const model = await loaded(new HistoryModel(rig.store));
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  for (const query of ['p', 'pe', 'pen']) {
    model.filter({ query });
    await vi.advanceTimersByTimeAsync(100);
  }
  vi.useRealTimers();
  expect(await filtered(model, { query: 'peng' })).toEqual(['chat']);
  expect(rig.requests.flatMap(url => url.searchParams.getAll('q'))).toEqual(['peng']);
});

test('filters that change during a request get their own results', async () => {
  await add('kept');
  await add('shelved');
  await api('PATCH', '/conversations/shelved', { archived: true });
  const model = await loaded(new HistoryModel(rig.store));
  rig.onAnswer = url =>
    url.searchParams.get('archived') === 'false' && model.filter({ archived: true });
  await update(model);
  expect([model.applied.archived, titles(model)]).toEqual([false, ['kept']]);
  await nextChange(model);
  expect([model.applied.archived, titles(model)]).toEqual([true, ['shelved']]);
});

test('the warnings load when the panel is shown or refreshed, and for no other change', async () => {
  const model = await loaded(new HistoryModel(rig.store));
  const refresh = vi.spyOn(model.warnings, 'refresh');
  model.paused = false;
  await nextChange(model.warnings);
  expect(model.warnings).toMatchObject({ sentences: [], error: null });
  rig.changed('chat');
  expect(refresh).not.toHaveBeenCalled();
  rig.store.changes.announce(null);
  await nextChange(model.warnings);
  expect(rig.requests.filter(url => url.pathname.endsWith('/status'))).toHaveLength(2);
});
