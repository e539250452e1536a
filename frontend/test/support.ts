/** What the tests share: the services that a model needs, and ways to change the stored data. */

import { type Event, ServerConnection } from '@jupyterlab/services';
import { Stream } from '@lumino/signaling';
import { inject, onTestFinished } from 'vitest';

import { Changes } from '../src/api/changes';
import { StoreClient } from '../src/api/client';
import type { IConversation } from '../src/api/records';
import type { StoreModel } from '../src/models/store-model';
import type { IChatStore } from '../src/tokens';

const { baseUrl, token } = inject('server');

/** Call one of the store's routes directly, as another program would. */
export async function api<T>(method: string, route: string, body?: object): Promise<T> {
  const response = await fetch(`${baseUrl}api/chat-store/v1${route}`, {
    method,
    headers: { Authorization: `token ${token}` },
    body: JSON.stringify(body)
  });
  const text = await response.text();
  if (!response.ok) {
    throw new Error(`${method} ${route} failed: ${text}`);
  }
  return JSON.parse(text || 'null') as T;
}

/** Store a conversation whose id and title are both `id`. */
export async function add(id: string, messages: object[] = [], fields = {}): Promise<void> {
  await api('POST', '/conversations', { id, title: id, ...fields });
  if (messages.length > 0) {
    await api('POST', `/conversations/${id}/messages`, { messages });
  }
}

/** The whole numbers from `first` to `last`, both included. */
export function range(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

/** The services for a model, and the means to watch and disturb its requests. */
export class Rig {
  /** Stands in for the events socket, so that a test decides when each event arrives. */
  readonly events = new Stream<object, Event.Emission>({});
  /** The URL of each request that the model has made. */
  readonly requests: URL[] = [];
  /** Runs between the server's answer and the model getting it. Throw to fail the request. */
  onAnswer: (url: URL) => unknown = () => undefined;

  /** Models use neither the commands nor the translations, so those are left out. */
  readonly store = {
    changes: new Changes({ stream: this.events } as unknown as Event.IManager),
    client: new StoreClient(
      ServerConnection.makeSettings({
        baseUrl,
        token,
        fetch: async request => {
          const url = new URL((request as Request).url);
          this.requests.push(url);
          const response = await fetch(request);
          await this.onAnswer(url);
          return response;
        }
      })
    )
  } as IChatStore;

  /** Make a rig, and delete what earlier tests have stored. */
  static async withEmptyStore(): Promise<Rig> {
    for (const archived of [true, false]) {
      const route = `/conversations?archived=${archived}&limit=1000`;
      const page = await api<{ conversations: IConversation[] }>('GET', route);
      await Promise.all(page.conversations.map(({ id }) => api('DELETE', `/conversations/${id}`)));
    }
    return new Rig();
  }

  /** Deliver the event that the server sends when a conversation changes. */
  changed(id: string): void {
    const schema = 'https://events.jupyter.org/jupyter_chat_store/conversation/v1';
    this.events.emit({ schema_id: schema, conversation_id: id });
  }
}

/** Wait until the model next tells its views to render. */
export function nextChange(model: StoreModel): Promise<void> {
  return new Promise(resolve => {
    const slot = () => {
      model.stateChanged.disconnect(slot);
      resolve();
    };
    model.stateChanged.connect(slot);
  });
}

/** Update a model now and wait for the result, skipping the pause that `refresh` would make. */
export function update(model: StoreModel): Promise<void> {
  return model['enqueue'](model['_updateTask']);
}

/** Load a new model's data, and dispose of the model when the test ends. */
export async function loaded<T extends StoreModel>(model: T): Promise<T> {
  onTestFinished(() => model.dispose());
  await update(model);
  if (model.error !== null) {
    throw new Error('The model failed to load.', { cause: model.error });
  }
  return model;
}
