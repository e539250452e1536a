import { expect, test } from 'vitest';

import { Hit } from '../src/transcript/hit';
import { add, Rig } from './support';

/** Store a message, and give the hit that the server's search finds in it. */
async function search(body: string, q: string): Promise<Hit> {
  const { store } = await Rig.withEmptyStore();
  await add('chat', [{ role: 'assistant', body }]);
  return new Hit((await store.client.search({ q })).items[0]!);
}

test.each([
  ['art', '🐧 Art', 'start art, artful ART', ['art', 'ART']],
  ['frame', 'A DataFrame', 'DataFrame mainframe', ['Frame']],
  ['"body mass"', 'The body **mass**', 'The body mass of a body', ['body mass']],
  ['import', 'a\nimport b', '"a\\nimport b"', ['import']],
  ['数据', '读取数据文件', '读取数据文件', ['数据']],
  ['🐧', 'A 🐧', 'A 🐧', ['🐧']]
])('a search for %s in %j is found again in %j', async (query, body, shown, found) => {
  const spans = (await search(body, query)).findIn(shown);
  expect(spans.map(span => shown.slice(...span))).toEqual(found);
});

test('the best match is the one that the snippet shows', async () => {
  const shown = `A gentoo. ${'Filler. '.repeat(50)}The fast gentoo swims. Another gentoo.`;
  const hit = await search(shown.replace('fast', '**fast**'), 'gentoo swims');
  const spans = hit.findIn(shown);
  expect(spans[hit.bestOf(spans, shown)]?.[0]).toBe(shown.indexOf('gentoo swims'));
});

test('a search for many escapes ends, even in a text that is full of them', () => {
  const snippet = `${'\\n'.repeat(12)} end`;
  const hit = new Hit({ snippet, matches: [[1, snippet.length]] });
  expect(hit.findIn(snippet)).toEqual([[1, snippet.length]]);
  expect(hit.findIn('\\n'.repeat(1000))).toEqual([]);
});
