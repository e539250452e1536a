/** Reads the text of the tags field, and suggests tags for it. */

import type { ITagCount } from '../api/records';

/** The server's limit, in characters. */
export const LONGEST_TAG = 200;
const MOST_SUGGESTIONS = 8;

const folded = (tag: string) => tag.toLowerCase();

function parse(text: string): string[] {
  return text
    .split(',')
    .map(tag => tag.trim())
    .filter(Boolean);
}

/** What the user has added and removed, if the field began with `before` and ends with `text`. */
export function tagChanges(before: string[], text: string): { add: string[]; remove: string[] } {
  const typed = parse(text);
  // A tag from the API may have a comma in it. It stays whole while all its parts are in the field.
  const kept = before.filter(tag => parse(tag).every(part => typed.includes(part)));
  const present = new Set(kept.flatMap(parse).map(folded));
  const add = [];
  for (const tag of typed) {
    if (!present.has(folded(tag))) {
      present.add(folded(tag));
      add.push(tag);
    }
  }
  return { add, remove: before.filter(tag => !kept.includes(tag)) };
}

/**
 * The known tags that contain what is being typed after the last comma, the most used first.
 * Tags that differ only by case are one suggestion, in their most used spelling. `completed` is
 * the field's text once the suggestion is taken.
 */
export function suggestTags(
  known: ITagCount[],
  text: string
): { tag: string; completed: string }[] {
  const finished = text.slice(0, text.lastIndexOf(',') + 1);
  const begun = folded(text.slice(finished.length).trim());
  const seen = new Set(parse(finished).map(folded));
  const suggestions = [];
  for (const { tag } of [...known].sort((a, b) => b.conversations - a.conversations)) {
    if (!seen.has(folded(tag)) && folded(tag).includes(begun) && !tag.includes(',')) {
      seen.add(folded(tag));
      suggestions.push({ tag, completed: `${finished} ${tag}, `.trimStart() });
    }
  }
  return suggestions.slice(0, MOST_SUGGESTIONS);
}
