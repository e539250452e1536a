/** What the usage table can be grouped by, and how it names and orders the groups. */

import type { TranslationBundle } from '@jupyterlab/translation';

import type { operations } from '../api/generated';
import type { IUsageRow } from '../api/records';
import { formatDate, formatMonth } from '../wording';
import { startOf } from './period';
import { tokensOf } from './series';

/** The values of `by` in `GET /usage`. */
export type Grouping = NonNullable<
  NonNullable<operations['getUsage']['parameters']['query']>['by']
>;

interface IWords {
  heading: string;
  /** The name of the row for the calls that belong to no group. */
  none: string;
}

export function groupingWords(trans: TranslationBundle): Record<Grouping, IWords> {
  return {
    model: { heading: trans.__('Model'), none: trans.__('Unknown model') },
    provider: { heading: trans.__('Provider'), none: trans.__('Unknown provider') },
    day: { heading: trans.__('Day'), none: trans.__('Unknown day') },
    month: { heading: trans.__('Month'), none: trans.__('Unknown month') },
    conversation: { heading: trans.__('Conversation'), none: trans.__('No conversation') },
    tag: { heading: trans.__('Tag'), none: trans.__('No tag') },
    path: { heading: trans.__('File'), none: trans.__('No file') },
    source: { heading: trans.__('Source'), none: trans.__('Unknown source') },
    author: { heading: trans.__('Author'), none: trans.__('Unknown author') }
  };
}

export function nameOfGroup(
  by: Grouping,
  { key, title }: IUsageRow,
  trans: TranslationBundle
): string {
  if (key === null) {
    return groupingWords(trans)[by].none;
  }
  switch (by) {
    case 'day':
      return formatDate(startOf(key));
    case 'month':
      return formatMonth(startOf(key));
    case 'conversation':
      // The report can't tell the two apart, since a deleted conversation's calls still count.
      return title ?? trans.__('Untitled or deleted conversation');
    default:
      return key;
  }
}

/** Put days and months in order of time, and other groups in order of cost and then of tokens. */
export function inOrder(by: Grouping, rows: IUsageRow[]): IUsageRow[] {
  if (by === 'day' || by === 'month') {
    return rows; // The server sorts by key.
  }
  return [...rows].sort(
    (a, b) => (b.cost_usd ?? 0) - (a.cost_usd ?? 0) || (tokensOf(b) ?? 0) - (tokensOf(a) ?? 0)
  );
}
