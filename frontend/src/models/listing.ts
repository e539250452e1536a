import type { IPage } from '../api/client';

/** The fewest items to load at a time. */
const PAGE = 50;
/** The most items that the server gives in one page, unless its admin has changed the limit. */
const LARGEST_PAGE = 1000;

/** A function that fetches one page of a query's results. */
export type Source<T> = (paging: { cursor?: string; limit: number }) => Promise<IPage<T>>;

/**
 * A list that is loaded a page at a time from several queries: all the results of the first query,
 * then those of the second, and so on.
 *
 * A listing is immutable. `extended` loads more items, and returns them in a new listing.
 */
export class Listing<T> {
  constructor(
    private readonly _sources: Source<T>[],
    readonly items: readonly T[] = [],
    private readonly _cursor?: string
  ) {}

  get hasMore(): boolean {
    return this._sources.length > 0;
  }

  /**
   * Load `count` more items, but at least a page, and return a new listing that ends with them.
   * Fewer are added if the queries run out of results.
   */
  async extended(count = 0): Promise<Listing<T>> {
    const sources = [...this._sources];
    const items = [...this.items];
    const wanted = items.length + Math.max(count, PAGE);
    let cursor = this._cursor;
    while (sources[0] && items.length < wanted) {
      const page = await sources[0]({
        cursor,
        limit: Math.min(wanted - items.length, LARGEST_PAGE)
      });
      items.push(...page.items);
      cursor = page.cursor ?? undefined;
      if (!cursor) {
        sources.shift();
      }
    }
    return new Listing(sources, items, cursor);
  }
}
