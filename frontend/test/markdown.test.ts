import { expect, test } from 'vitest';

import { isTooSlowToRender, markMaths, parseMarked, splitPrompt } from '../src/transcript/markdown';

const raw = String.raw;
const FENCE = '```';
const thereAndBack = (text: string) => parseMarked(markMaths(text), same => Promise.resolve(same));

test.each([
  [raw`So \(x_1\) and \( \frac{a}{b} \).`, raw`So \\(x_1\\) and \\( \frac{a}{b} \\).`],
  ['\\[\na \\\\[2pt] b\n\\]', '\\\\[\na \\\\[2pt] b\n\\\\]'],
  [raw`\[x^2\]`, raw`\\[x^2\\]`],
  [`${FENCE}\na\n${FENCE}\n\\(b\\)`, `${FENCE}\na\n${FENCE}\n\\\\(b\\\\)`]
])('the delimiters in %j are doubled', (text, marked) => {
  expect(markMaths(text)).toBe(marked);
});

test.each([raw`\\(x\\)`, raw`See \[1\] and \[citation needed\]`, '\\(a\n\nb\\)', raw`$a \\ b$`])(
  '%j is left alone',
  text => {
    expect(markMaths(text)).toBe(text);
  }
);

test.each([
  '`\\(a\\)` and ``$b` $``',
  `${FENCE}r\ngsub("\\\\(", "\\\\)", df$a)\n${FENCE}`,
  `1. ${FENCE}sh\n   echo $A \\(x\\) $B\n   ${FENCE}`,
  `${FENCE}\`\n${FENCE}\n\\(a\\)\n${FENCE}\``,
  '~~~\n\\(still being written\\)'
])('no maths can be found in the code %j, and the code comes back whole', async code => {
  expect(markMaths(code)).not.toMatch(/[\\$]/);
  expect(await thereAndBack(code)).toBe(code);
});

test('prices are not maths, but maths may start with a digit', async () => {
  expect(await thereAndBack('$5-$10, $2x$, $$3$$')).toBe(
    '<span>$</span>5-<span>$</span>10, $2x$, $$3$$'
  );
});

test('only fenced code and images in a prompt are Markdown', () => {
  const code = `${FENCE}py\nx = 1\n${FENCE}`;
  expect(splitPrompt(`  def __a__():\n\n\tpass\n${code}\n\n# So ![plot](a.png)`)).toEqual([
    { text: '  def __a__():\n\n\tpass', isMarkdown: false },
    { text: code, isMarkdown: true },
    { text: '# So', isMarkdown: false },
    { text: '![plot](a.png)', isMarkdown: true }
  ]);
});

test.each([
  ['a megabyte', 'Words.\n\n'.repeat(125_000), true],
  ['a run of backticks', `a${'`'.repeat(500)}`, true],
  ['a paragraph of markup', '*a '.repeat(5000), true],
  ['many paragraphs of markup', `${'_a '.repeat(1500)}\n\n`.repeat(16), true],
  ['thousands of formulas', '\\(a\\)\n\n'.repeat(3000), true],
  ['a long answer', '**So** `a_b` is $x_1$, see [this](a.md).\n\n'.repeat(400), false],
  ['a long script', `${FENCE}sh\n${'echo $a_b `c` *\n'.repeat(3000)}${FENCE}`, false]
])('only text that would freeze the page is too slow to render: %s', (_, text, expected) => {
  expect(isTooSlowToRender(text)).toBe(expected);
});

test('a prompt with hundreds of code blocks stays as typed', () => {
  const text = `${FENCE}\na\n${FENCE}\n`.repeat(500).trimEnd();
  expect(splitPrompt(text)).toEqual([{ text, isMarkdown: false }]);
});
