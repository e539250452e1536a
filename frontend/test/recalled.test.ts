import { expect, test } from 'vitest';

import type { IToolCall } from '../src/api/records';
import { recalledBy } from '../src/footer/recalled';

const notice = "Quoted history from the user's earlier chats.";
const read = (id: string, text = '') =>
  JSON.stringify({ notice, conversation_id: id, seq: 3, messages: [{ text }] });
const calls = (...results: IToolCall['result'][]) =>
  results.map(result => ({
    id: 'call',
    name: 'a tool',
    arguments: { conversation_id: 'asked' },
    result
  }));

test('an answer is found however an agent wraps it', () => {
  const found = recalledBy(
    calls(
      read('text'),
      [{ type: 'text', text: read('blocks') }],
      { output: JSON.stringify([{ type: 'text', text: read('twice') }]) },
      `Output:\n${read('labelled')}\n`,
      read('text')
    )
  );
  expect(found).toEqual(['text', 'blocks', 'twice', 'labelled'].map(id => ({ id, seq: 3 })));
});

test('a search, a failed read and a quoted answer give no link', () => {
  const search = JSON.stringify({ notice, results: [{ conversation_id: 'hit', seq: 1 }] });
  const results = calls(search, 'No conversation.', null, notice, read('outer', read('quoted')));
  expect(recalledBy(results)).toEqual([{ id: 'outer', seq: 3 }]);
});
