import type { IPage } from '../api/client';

const PAGE = 50;
/** The server's default limit on a page. */
const LARGEST_PAGE = 1000;

export type Source<T> = (paging: { cursor?: string; limit: number }) => Promise<IPage<T>>;

/** The items of several paged queries, one query after another. It never changes once made. */
export class Listing<T> {
  constructor(
    private readonly _sources: Source<T>[],
    readonly items: readonly T[] = [],
    private readonly _cursor?: string
  ) {}

  get hasMore(): boolean {
    return this._sources.length > 0;
  }

  /** A listing with `count` more items, or a page if that is more, as far as there are any. */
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
