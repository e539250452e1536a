/** Prepares a message's text for JupyterLab's Markdown renderer. */

/**
 * A fenced code block, which may be in a list or a quotation. If it is never closed, as in a reply
 * that is still being written, it runs to the end of the text.
 */
const FENCED =
  /^[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?(?<fence>`{3,}(?=[^`\n]*$)|~{3,}(?!~))[^]*?(?:^[ \t>]*\k<fence>[`~]*[ \t]*$|(?![^]))/;
const INLINE_CODE = /(?<!`)(?<ticks>`+)(?!`).*?(?<!`)\k<ticks>(?!`)/;
const IMAGE = /!\[[^[\]\n]*\]\([^()\n]+\)/;
/** `\( … \)` or `\[ … \]`, with no blank line inside. */
const MATHS = /\\\((?:[^\\\n]|\\[^()]|\n(?!\s*\n))+\\\)|\\\[(?:[^\\\n]|\\[^[\]]|\n(?!\s*\n))+\\\]/;
/** Brackets that are only escaped, as in `\[1\]` or `\[citation needed\]`. */
const ESCAPED_BRACKETS = /^\\\[[\p{L}\p{N}][\p{L}\p{N} ,.]*\\\]$/u;
/** The sign of a price: it comes before a digit, and the next `$` doesn't look like the end of maths. */
const PRICE_SIGN = /(?<![\w/=$])\$(?=\d)(?![^$\n]*[^\s$]\$(?!\d))/;

const CODE_OR_MATHS = new RegExp(
  `(?<code>${FENCED.source}|${INLINE_CODE.source})|(?<maths>${MATHS.source})|${PRICE_SIGN.source}|\\\\.`,
  'gm'
);
const MARKDOWN_IN_A_PROMPT = new RegExp(`${FENCED.source}|${IMAGE.source}`, 'gm');

const FENCED_BLOCKS = new RegExp(FENCED.source, 'gm');

/** Limits far above what people and models write, unless a model is stuck in a loop. */
const MOST_CHARACTERS = 100_000;
const MOST_BACKTICKS_IN_A_ROW = 20;
const MOST_MARKUP_IN_A_PARAGRAPH = 2000;
const MOST_MATHS_DELIMITERS = 2000;
const MOST_PARTS_OF_A_PROMPT = 200;

/**
 * Whether rendering a text could freeze the page. JupyterLab's renderer can't be interrupted, and
 * its time grows with the square of a paragraph's markup, and the cube of a run of backticks.
 */
export function isTooSlowToRender(markdown: string): boolean {
  if (
    markdown.length > MOST_CHARACTERS ||
    markdown.includes('`'.repeat(MOST_BACKTICKS_IN_A_ROW + 1))
  ) {
    return true;
  }
  const prose = markdown.replace(FENCED_BLOCKS, '');
  const count = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0;
  const work = prose
    .split(/\n\r?\n/)
    .reduce((sum, paragraph) => sum + count(paragraph, /[`*_~[<>]/g) ** 2, 0);
  return (
    work > MOST_MARKUP_IN_A_PARAGRAPH ** 2 || count(prose, /\$|\\[()[\]]/g) > MOST_MATHS_DELIMITERS
  );
}

/** Stand-ins for `\` and `$`. Unicode reserves these characters for a program's internal use. */
const BACKSLASH = '\ufdd0';
const DOLLAR = '\ufdd1';
const PRICE = '\ufdd2';

/**
 * Make JupyterLab find all the maths in a text, and none in its code or prices.
 *
 * Models write `\( … \)` and `\[ … \]`, which JupyterLab knows only with doubled backslashes. It
 * also takes `\\(` and `$` in some code blocks for maths, and then alters the code. So those
 * characters are hidden in code, as are the signs in "$5 or $10", until `parseMarked` puts them back.
 */
export function markMaths(markdown: string): string {
  return markdown.replace(CODE_OR_MATHS, (found: string, ...rest: unknown[]) => {
    const { code, maths } = rest.at(-1) as { code?: string; maths?: string };
    if (code) {
      return code.replaceAll('\\', BACKSLASH).replaceAll('$', DOLLAR);
    }
    if (found === '$') {
      return PRICE;
    }
    return maths && !ESCAPED_BRACKETS.test(maths)
      ? `\\${maths.slice(0, -1)}\\${maths.slice(-1)}`
      : found;
  });
}

/** Turn the result of `markMaths` into HTML, with the hidden characters put back. */
export async function parseMarked(
  marked: string,
  parse: (markdown: string) => Promise<string>
): Promise<string> {
  const html = await parse(marked.replaceAll(BACKSLASH, '\\').replaceAll(DOLLAR, '$'));
  // MathJax doesn't pair two signs that are in different elements.
  return html.replaceAll(PRICE, '<span>$</span>');
}

export interface IPromptPart {
  text: string;
  isMarkdown: boolean;
}

/** Split a prompt into its fenced code and images, and the text between, which stays as typed. */
export function splitPrompt(prompt: string): IPromptPart[] {
  const parts: IPromptPart[] = [];
  const addTyped = (text: string) =>
    parts.push({ text: text.replace(/^[\r\n]+/, '').trimEnd(), isMarkdown: false });
  let done = 0;
  for (const { 0: text, index } of prompt.matchAll(MARKDOWN_IN_A_PROMPT)) {
    if (parts.length >= MOST_PARTS_OF_A_PROMPT) {
      // Each part gets a renderer of its own, and thousands of those would freeze the page.
      return [{ text: prompt, isMarkdown: false }];
    }
    addTyped(prompt.slice(done, index));
    parts.push({ text, isMarkdown: true });
    done = index + text.length;
  }
  addTyped(prompt.slice(done));
  return parts.filter(({ text }) => text !== '');
}
