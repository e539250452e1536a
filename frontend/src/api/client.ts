import { URLExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';

import type {
  IAttachment,
  IConversation,
  IFeedback,
  IImportReport,
  IMessage,
  IOffer,
  IRecallState,
  IReply,
  IReplyPage,
  IRevision,
  ISearchResult,
  ITagCount,
  IUndoReport,
  IUsageReport
} from './records';

const PREFIX = 'api/chat-store/v1';

/** The query parameters of a request. Those whose value is undefined are not sent. */
export type Query = Record<string, string | number | boolean | undefined>;

/** One page of a list. `cursor` asks for the next page, and is null on the last page. */
export interface IPage<T> {
  items: T[];
  cursor: string | null;
}

export interface IMessagePage {
  messages: IMessage[];
  has_more: boolean;
}

/**
 * The server answered a request with an error. `reason` is the store's code for the error, such as
 * `conversation_not_found`, or null if the answer didn't come from the store.
 */
export class StoreError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly reason: string | null
  ) {
    super(message);
  }
}

/**
 * A client for the store's REST API. A request that fails rejects with a `StoreError`, or with a
 * network error if the server can't be reached.
 */
export class StoreClient {
  constructor(private readonly _settings: ServerConnection.ISettings) {}

  /** A sentence for each chat program that is installed but can't be recorded. */
  async captureWarnings(): Promise<string[]> {
    const { capture } = await this._get<{ capture: { warnings?: string[] } }>(['status']);
    // After an upgrade, an older server that sends no warnings runs until it is restarted.
    return capture.warnings ?? [];
  }

  async conversations(query: Query): Promise<IPage<IConversation>> {
    const page = await this._get<{ conversations: IConversation[]; next_cursor: string | null }>(
      ['conversations'],
      query
    );
    return { items: page.conversations, cursor: page.next_cursor };
  }

  /** Find the conversations, archived or not, whose file is `path` under this server's root. */
  async conversationsAt(path: string): Promise<IConversation[]> {
    const pages = await Promise.all(
      [false, true].map(archived => this.conversations({ path, archived }))
    );
    return pages.flatMap(page => page.items);
  }

  conversation(id: string): Promise<IConversation> {
    return this._get(['conversations', id]);
  }

  async update(id: string, changes: Partial<IConversation>): Promise<void> {
    await this._send('PATCH', ['conversations', id], changes);
  }

  /** Add and remove some tags. The conversation keeps its other tags, whoever gave it them. */
  async changeTags(id: string, add: string[], remove: string[]): Promise<void> {
    await this._send('PATCH', ['conversations', id], { add_tags: add, remove_tags: remove });
  }

  async delete(id: string): Promise<void> {
    await this._send('DELETE', ['conversations', id]);
  }

  fork(id: string, end: { through?: string; before?: string }): Promise<IConversation> {
    return this._post(['conversations', id, 'fork'], end);
  }

  message(conversationId: string, id: string): Promise<IMessage> {
    return this._get(['conversations', conversationId, 'messages', id]);
  }

  /**
   * Get the path of the conversation's `.chat` file. The server writes the file if it's missing.
   */
  async restore(id: string): Promise<string> {
    return (await this._post<{ path: string }>(['conversations', id, 'restore'], {})).path;
  }

  messages(id: string, query: Query): Promise<IMessagePage> {
    return this._get(['conversations', id, 'messages'], query);
  }

  async revisions(conversationId: string, messageId: string): Promise<IRevision[]> {
    const route = ['conversations', conversationId, 'messages', messageId, 'revisions'];
    return (await this._get<{ revisions: IRevision[] }>(route)).revisions;
  }

  /** Save the user's feedback on a message, or remove the feedback if `feedback` is null. */
  async rate(message: IMessage, feedback: IFeedback | null): Promise<void> {
    const route = ['conversations', message.conversation_id, 'messages', message.id, 'feedback'];
    await (feedback ? this._send('PUT', route, feedback) : this._send('DELETE', route));
  }

  /**
   * The URL of an attachment's content, for an `<img>` or a link. JupyterHub requires its XSRF
   * token, and those elements can't send it in a header, so the token goes in the URL.
   */
  attachmentUrl(message: IMessage, attachment: IAttachment): string {
    const route = [
      'conversations',
      message.conversation_id,
      'attachments',
      attachment.id,
      'content'
    ];
    return this._url(route, { _xsrf: /\b_xsrf=([^;]*)/.exec(document.cookie)?.[1] });
  }

  async tags(): Promise<string[]> {
    return (await this.tagCounts()).map(({ tag }) => tag);
  }

  async tagCounts(): Promise<ITagCount[]> {
    return (await this._get<{ tags: ITagCount[] }>(['tags'])).tags;
  }

  async search(query: Query): Promise<IPage<ISearchResult>> {
    const page = await this._get<{ results: ISearchResult[]; next_cursor: string | null }>(
      ['search'],
      query
    );
    return { items: page.results, cursor: page.next_cursor };
  }

  async replies(query: Query): Promise<IPage<IReply>> {
    const page = await this._get<IReplyPage>(['replies'], query);
    return { items: page.replies, cursor: page.next_cursor };
  }

  recall(): Promise<IRecallState> {
    return this._get(['recall']);
  }

  async setRecall(enabled: boolean): Promise<void> {
    await this._send('PUT', ['recall'], { enabled });
  }

  usage(query: Query): Promise<IUsageReport> {
    return this._get(['usage'], query);
  }

  async export(id: string, format: string): Promise<File> {
    const response = await this._request(['conversations', id, 'export'], { format });
    const name = /filename\*=UTF-8''(\S+)/.exec(response.headers.get('Content-Disposition') ?? '');
    const blob = await response.blob();
    return new File([blob], decodeURIComponent(name?.[1] ?? id), { type: blob.type });
  }

  async import(file: File): Promise<IImportReport> {
    const init = {
      method: 'POST',
      body: file,
      headers: { 'Content-Type': 'application/octet-stream' }
    };
    const response = await this._request(['import'], { name: file.name }, init);
    return response.json() as Promise<IImportReport>;
  }

  /** Import the `.chat` files under the server's root that the store doesn't have. */
  importDiscovered(): Promise<IImportReport> {
    return this._post(['import', 'discover'], {});
  }

  undoImport(id: string): Promise<IUndoReport> {
    return this._post(['imports', id, 'undo'], {});
  }

  /** The count is 0 once the user has accepted or declined the offer. */
  offer(): Promise<IOffer> {
    return this._get(['import', 'offer']);
  }

  async declineOffer(): Promise<void> {
    await this._send('DELETE', ['import', 'offer']);
  }

  private async _get<T>(route: string[], query: Query = {}): Promise<T> {
    return (await this._request(route, query)).json() as Promise<T>;
  }

  private async _post<T>(route: string[], body: object): Promise<T> {
    return (await this._send('POST', route, body)).json() as Promise<T>;
  }

  private _send(method: string, route: string[], body?: object): Promise<Response> {
    return this._request(route, {}, { method, body: JSON.stringify(body) });
  }

  private async _request(route: string[], query: Query, init: RequestInit = {}): Promise<Response> {
    const response = await ServerConnection.makeRequest(
      this._url(route, query),
      init,
      this._settings
    );
    if (response.ok) {
      return response;
    }
    // The body may not be JSON: a proxy, or a server without our extension, answers with HTML.
    const error = (await response.json().catch(() => null)) as Record<string, string | null> | null;
    const fallback = `${response.status} ${response.statusText}`;
    throw new StoreError(error?.message ?? fallback, response.status, error?.reason ?? null);
  }

  private _url(route: string[], query: Query): string {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
    const url = URLExt.join(this._settings.baseUrl, PREFIX, ...route.map(encodeURIComponent));
    return given.length ? `${url}?${search.toString()}` : url;
  }
}
