import type { Query, StoreClient } from '../api/client';
import type { IReply } from '../api/records';
import { Listing } from '../models/listing';

/** The ways in which a reply can have gone wrong. */
export type Trouble = 'ratedDown' | 'cutOff' | 'failed';

/** A reply has the trouble if it passes any one of these filters of `GET /replies`. */
const FILTERS: Record<Trouble, Query[]> = {
  ratedDown: [{ rating: -1 }],
  cutOff: [{ finish_reason: 'length' }, { status: 'interrupted' }],
  failed: [{ status: 'error' }, { finish_reason: 'error' }]
};

const timeOf = ({ message }: IReply) => Date.parse(message.created_at);

/** The replies that had one kind of trouble, the newest first. Like a listing, it is immutable. */
export class ReplyList {
  readonly items: IReply[];

  private constructor(
    readonly trouble: Trouble,
    private readonly _listings: Listing<IReply>[]
  ) {
    // Hold back what is older than the end of an unfinished listing. That listing's next page may
    // have replies that belong above it.
    const ends = _listings.flatMap(({ hasMore, items }) => (hasMore ? items.slice(-1) : []));
    const oldest = Math.max(...ends.map(timeOf));
    const loaded = _listings.flatMap(({ items }) => items).filter(reply => timeOf(reply) >= oldest);
    const distinct = new Map(loaded.map(reply => [keyOfReply(reply), reply]));
    this.items = [...distinct.values()].sort((a, b) => timeOf(b) - timeOf(a));
  }

  /** Load at least `count` replies, or a page of them, from the period that `bounds` gives. */
  static load(client: StoreClient, trouble: Trouble, bounds: Query, count = 0): Promise<ReplyList> {
    const listings = FILTERS[trouble].map(
      filter => new Listing([paging => client.replies({ ...filter, ...bounds, ...paging })])
    );
    return new ReplyList(trouble, listings).extended(count);
  }

  get hasMore(): boolean {
    return this._listings.some(({ hasMore }) => hasMore);
  }

  async extended(count = 0): Promise<ReplyList> {
    const listings = await Promise.all(this._listings.map(listing => listing.extended(count)));
    return new ReplyList(this.trouble, listings);
  }
}

/** A message's id is unique only within its conversation. */
export function keyOfReply({ conversation_id: id, message }: IReply): string {
  return `${message.seq} ${id}`;
}
