import { expect, test } from 'vitest';

import { Listing, type Source } from '../src/models/listing';
import { range } from './support';

/** A query with these results, which notes the size of each page that it is asked for. */
function source(results: number[], limits: number[] = []): Source<number> {
  return ({ cursor, limit }) => {
    limits.push(limit);
    const start = Number(cursor ?? 0);
    const end = start + limit;
    const next = end < results.length ? String(end) : null;
    return Promise.resolve({ items: results.slice(start, end), cursor: next });
  };
}

test('each page goes on from the last, across the queries, until they run out', async () => {
  const sources = [source(range(1, 60)), source([]), source(range(61, 120))];
  let listing = new Listing(sources);
  for (const count of [50, 100, 120]) {
    expect(listing.hasMore).toBe(true);
    listing = await listing.extended();
    expect(listing.items).toEqual(range(1, count));
  }
  expect(listing.hasMore).toBe(false);
});

test("a large count is loaded in pages within the server's limit", async () => {
  const limits: number[] = [];
  const listing = await new Listing([source(range(1, 3000), limits)]).extended(2300);
  expect(listing.items).toEqual(range(1, 2300));
  expect(limits).toEqual([1000, 1000, 300]);
});

test('a failed page leaves the listing as it was, so that it can be tried again', async () => {
  let isDown = true;
  const flaky: Source<number> = paging =>
    isDown ? Promise.reject(new Error('down')) : source([3])(paging);
  const listing = new Listing([source([1, 2]), flaky]);
  await expect(listing.extended()).rejects.toThrow('down');
  expect(listing.items).toEqual([]);
  isDown = false;
  expect((await listing.extended()).items).toEqual([1, 2, 3]);
});
