/** A third party's use of the generated types. It must compile, and the server must accept it. */

import { expect, expectTypeOf, test } from 'vitest';

import type { components, operations } from '../src/api/generated';
import { api } from './support';

type Schemas = components['schemas'];
type Json<T> = T extends { content: { 'application/json': infer Content } } ? Content : never;
type Body<Name extends keyof operations> = Json<operations[Name]['requestBody']>;
type Answer<Name extends keyof operations> = Json<
  operations[Name]['responses'][keyof operations[Name]['responses'] & (200 | 201)]
>;

/** Call an operation, with the types that the document gives its body and its answer. */
function call<Name extends keyof operations>(name: Name, route: string, body?: Body<Name>) {
  const method = name.replace(/[A-Z].*/, '').toUpperCase();
  return api<Answer<Name>>(method, route, body);
}

test('a client sends only what it must, and reads every field without a check', async () => {
  const { id } = await call('postConversations', '/conversations', {});
  const route = `/conversations/${id}/messages`;
  await call('postMessages', route, { id: 'prompt', role: 'user', metadata: { any: ['JSON'] } });
  await call('postMessages', route, {
    messages: [{ role: 'assistant', generations: [{ input_tokens: 3 }] }]
  });

  const edited = await call('patchMessage', `${route}/prompt`, { body: 'Edited' });
  expect([edited.role, edited.body, edited.seq + 1]).toEqual(['user', 'Edited', 2]);
  const { messages } = await call('getMessages', route);
  expect(messages.map(message => message.usage.input_tokens)).toEqual([null, 3]);

  // A record that was read can be posted as it is.
  const copy = await call('postConversations', '/conversations', { tags: ['copy'] });
  await call('postMessages', `/conversations/${copy.id}/messages`, { messages });
  expect((await call('getConversation', `/conversations/${copy.id}`)).message_count).toBe(2);
});

test('a request that lacks a required field is refused by the compiler and the server', async () => {
  const { id } = await call('postConversations', '/conversations', {});
  // @ts-expect-error A new message needs a `role`.
  const posted = call('postMessages', `/conversations/${id}/messages`, { body: 'Hello' });
  await expect(posted).rejects.toThrow('role');
  expectTypeOf<Schemas['MessageInput']>().not.toHaveProperty('seq');
  expectTypeOf<Schemas['MessagePatch']>().not.toHaveProperty('id');
});
