import type { IConversation, ISearchResult } from '../api/records';
import { Listing, type Source } from '../models/listing';
import { StoreModel } from '../models/store-model';
import { RecallModel } from '../recall/model';
import { OfferModel } from './offer-model';
import { WarningsModel } from './warnings-model';

/** How long to wait after a keystroke before searching. */
const TYPING_MS = 150;

export interface IFilters {
  query: string;
  /** The tag to filter by, or an empty string for no filter. */
  tag: string;
  archived: boolean;
  notebookOnly: boolean;
}

/** Whether results have all of a query's words, or are the best of those that have any. */
export type Match = 'all' | 'best';

/** What the panel lists: search results if there is a query, and otherwise conversations. */
export type Found =
  | { kind: 'conversations'; listing: Listing<IConversation> }
  | { kind: 'matches'; match: Match; listing: Listing<ISearchResult> };

/** The history panel's model: its filters, and the conversations or search results they select. */
export class HistoryModel extends StoreModel {
  filters: IFilters = { query: '', tag: '', archived: false, notebookOnly: false };
  found: Found | null = null;
  /** The filters that produced `found`. They lag behind `filters` until new results arrive. */
  applied = this.filters;
  tags: string[] = [];
  /** The path of the current notebook, or null if no notebook is open. */
  notebook: string | null = null;
  /** A separate model, so that the list and the warnings each load even if the other fails. */
  readonly warnings = new WarningsModel(this.store);
  readonly recall = new RecallModel(this.store);
  readonly offer = new OfferModel(this.store);

  override set paused(paused: boolean) {
    super.paused = paused;
    this.warnings.paused = paused;
    this.recall.paused = paused;
    this.offer.paused = paused;
  }

  override dispose(): void {
    this.warnings.dispose();
    this.recall.dispose();
    this.offer.dispose();
    super.dispose();
  }

  /** Change some of the filters, and load the results. */
  filter(changes: Partial<IFilters>): void {
    this.filters = { ...this.filters, ...changes };
    this.stateChanged.emit();
    clearTimeout(this._timer);
    this._timer = setTimeout(
      () =>
        void this.enqueue(async () => {
          if (this.applied !== this.filters) {
            await this._find();
          }
        }),
      'query' in changes ? TYPING_MS : 0
    );
  }

  setNotebook(path: string | null): void {
    this.notebook = path;
    this.stateChanged.emit();
    if (this.filters.notebookOnly) {
      this.refresh();
    }
  }

  loadMore(): Promise<void> {
    return this.enqueue(async () => {
      if (this.found) {
        this.found = { ...this.found, listing: await this.found.listing.extended() } as Found;
      }
    });
  }

  protected follows(): boolean {
    return true;
  }

  protected async update(): Promise<void> {
    this.tags = await this.store.client.tags();
    await this._find();
  }

  private async _find(): Promise<void> {
    const { filters } = this;
    // If the filters are unchanged, load as many rows as are shown, so that the list doesn't jump.
    const count = filters === this.applied ? this.found?.listing.items.length : 0;
    this.found = filters.query.trim()
      ? await this._search(filters, count)
      : { kind: 'conversations', listing: await new Listing(this._lists(filters)).extended(count) };
    this.applied = filters;
  }

  /** The queries that list conversations: the pinned conversations, then the rest. */
  private _lists({ tag, archived, notebookOnly }: IFilters): Source<IConversation>[] {
    const path = notebookOnly ? this.notebook : undefined;
    if (path === null) {
      return [];
    }
    const query = { tag: tag || undefined, archived, path };
    return [true, false].map(
      pinned => paging => this.store.client.conversations({ ...query, pinned, ...paging })
    );
  }

  /** Search for all of the query's words, and for the best matches if nothing has them all. */
  private async _search(filters: IFilters, count?: number): Promise<Found> {
    const find = async (match: Match): Promise<Found> => {
      const listing = await new Listing(await this._searches(filters, match)).extended(count);
      return { kind: 'matches', match, listing };
    };
    const found = await find('all');
    return found.listing.items.length > 0 ? found : find('best');
  }

  /** The search queries: one for the whole store, or one for each conversation of the notebook. */
  private async _searches(
    { query, tag, notebookOnly }: IFilters,
    match: Match
  ): Promise<Source<ISearchResult>[]> {
    const { client } = this.store;
    const within =
      (id?: string): Source<ISearchResult> =>
      paging =>
        client.search({ q: query, match, tag: tag || undefined, conversation_id: id, ...paging });
    if (!notebookOnly) {
      return [within()];
    }
    const conversations = this.notebook === null ? [] : await client.conversationsAt(this.notebook);
    return conversations.map(({ id }) => within(id));
  }

  private _timer?: ReturnType<typeof setTimeout>;
}
