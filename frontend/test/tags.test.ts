import { expect, test } from 'vitest';

import { suggestTags, tagChanges } from '../src/actions/tags';

test.each([
  [['a', 'b'], 'a, b, ', [], []],
  [['a', 'b'], ' c ,, a, C, A', ['c'], ['b']],
  [['work'], 'Work', ['Work'], ['work']],
  [['work', 'Work'], 'work, Work, new', ['new'], []],
  [['Smith, Jo'], 'Smith, Jo, new', ['new'], []],
  [['Smith, Jo'], 'Smith', ['Smith'], ['Smith, Jo']]
])('from %j, the text %j adds %j and removes %j', (before, text, add, remove) => {
  expect(tagChanges(before, text)).toEqual({ add, remove });
});

test('a tag is suggested in its most used spelling, unless the field has it already', () => {
  const known = Object.entries({ Birds: 1, Work: 2, work: 3 }).map(([tag, conversations]) => ({
    tag,
    conversations
  }));
  expect(suggestTags(known, '').map(({ completed }) => completed)).toEqual(['work, ', 'Birds, ']);
  expect(suggestTags(known, 'WORK,r')).toEqual([{ tag: 'Birds', completed: 'WORK, Birds, ' }]);
});
