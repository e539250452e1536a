import type { ISearchResult } from '../api/records';

export type ISnippet = Pick<ISearchResult, 'snippet' | 'matches'>;

/** Where something starts and ends in a string. */
export type Span = [start: number, end: number];

/** How many characters on each side of a match are compared with the snippet. */
const CONTEXT = 80;
const MOST_MATCHES = 2000;

const WORD = /[\p{L}\p{N}\p{M}]+/gu;
const BETWEEN_WORDS = '(?:[^\\p{L}\\p{N}]|\\\\[nrt]){0,40}';
const BEFORE_ESCAPE_LETTER = '[^\\p{L}\\p{N}]{0,40}';
/**
 * Two characters that are in the same word, such as "ab", "Ab" or "12". As in the server's search,
 * "aB" and "a1" are not, and nor are the characters of scripts without case, such as Chinese.
 */
const SAME_WORD = /^(?:[\p{Ll}\p{Lu}]\p{Ll}|\p{N}\p{N})$/u;

/**
 * What a search found in one message.
 *
 * The server gives a snippet of the stored text, but a transcript shows that text as Markdown or
 * JSON, so the positions differ. A hit finds its place again by the snippet's words.
 */
export class Hit {
  constructor({ snippet, matches }: ISnippet) {
    // The server's offsets count code points.
    const points = [...snippet];
    const text = (start: number, end?: number) => points.slice(start, end).join('');
    this._phrases = matches
      .map(([start, end]) => text(start, end))
      .map(phrase => phrase.match(WORD)?.reduce(joinWords) ?? escaped(phrase));
    const [start, end] = matches[0] ?? [0, 0];
    this._before = wordsOf(text(0, start)).reverse();
    this._after = wordsOf(text(end));
  }

  /** Every place in `text` that has one of the matched words or phrases. */
  findIn(text: string): Span[] {
    if (this._phrases.length === 0) {
      return [];
    }
    const longestFirst = [...this._phrases].sort((a, b) => b.length - a.length);
    const spans: Span[] = [];
    for (const { 0: found, index } of text.matchAll(new RegExp(longestFirst.join('|'), 'giu'))) {
      const end = index + found.length;
      if (isWordEdge(text, index) && isWordEdge(text, end)) {
        spans.push([index, end]);
      }
      if (spans.length === MOST_MATCHES) {
        break;
      }
    }
    return spans;
  }

  isIn(text: string): boolean {
    return this.findIn(text).length > 0;
  }

  /** The index of the span whose neighbouring words are most like the snippet's, or -1. */
  bestOf(spans: Span[], text: string): number {
    const scores = spans.map(([start, end]) => {
      const before = wordsOf(text.slice(Math.max(0, start - CONTEXT), start)).reverse();
      const after = wordsOf(text.slice(end, end + CONTEXT));
      return likeness(before, this._before) + likeness(after, this._after);
    });
    return scores.indexOf(Math.max(...scores));
  }

  /** A regular expression for each match in the snippet. It allows any markup between the words. */
  private readonly _phrases: string[];
  /** The words on each side of the snippet's first match, the nearest first. */
  private readonly _before: string[];
  private readonly _after: string[];
}

function wordsOf(text: string): string[] {
  return text.match(WORD) ?? [];
}

/**
 * Add a word to a phrase's pattern. The "n" of a "\n" mustn't be able to match both as a word and as
 * the gap before that word, or a search for several of them would take exponential time.
 */
function joinWords(pattern: string, word: string): string {
  return pattern + (/^[nrt]$/i.test(word) ? BEFORE_ESCAPE_LETTER : BETWEEN_WORDS) + word;
}

function escaped(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

function isWordEdge(text: string, index: number): boolean {
  // In JSON, a word at the start of a line follows the letter of "\n".
  const isAfterEscape = /\\[nrt]/.test(text.slice(Math.max(0, index - 2), index));
  return index === 0 || isAfterEscape || !SAME_WORD.test(text.slice(index - 1, index + 1));
}

/** A point for each word that is among `wanted`, and ten for each that starts both lists. */
function likeness(words: string[], wanted: string[]): number {
  const firstDifference = words.findIndex((word, index) => word !== wanted[index]);
  const same = firstDifference < 0 ? words.length : firstDifference;
  return 10 * same + new Set(words.filter(word => wanted.includes(word))).size;
}
