/** The bars of the charts: one for each day of a period, or for each month of a long period. */

import type { IUsageRow } from '../api/records';
import { addDays, type IDates, keyOf, lengthOf, startOf } from './period';

const MOST_DAYS = 366;

export type Unit = 'day' | 'month';

export interface IBar {
  /** The first moment of the day or month. */
  date: Date;
  /** A row for each model that was called in it. */
  rows: IUsageRow[];
}

export interface ITimeline {
  unit: Unit;
  bars: IBar[];
}

export function unitOf(dates: IDates): Unit {
  return lengthOf(dates) <= MOST_DAYS ? 'day' : 'month';
}

/** Lay out a report's rows, which are by `unitOf(dates)` and then by model. */
export function timelineOf(dates: IDates, rows: IUsageRow[]): ITimeline {
  const unit = unitOf(dates);
  const keys = unit === 'day' ? daysOf(dates) : monthsOf(rows);
  const bars = new Map<string, IBar>(keys.map(key => [key, { date: startOf(key), rows: [] }]));
  for (const row of rows) {
    bars.get(row.key ?? '')?.rows.push(row);
  }
  return { unit, bars: [...bars.values()] };
}

function daysOf(dates: IDates): string[] {
  const first = startOf(dates.first);
  return Array.from({ length: lengthOf(dates) }, (_, index) => keyOf(addDays(first, index)));
}

/** Every month from the first that has a row to the last. A long period may have no ends. */
function monthsOf(rows: IUsageRow[]): string[] {
  const used = rows.flatMap(({ key }) => key ?? []).sort();
  const months = used.slice(0, 1);
  while (months.at(-1) !== used.at(-1)) {
    const next = addDays(startOf(months.at(-1)!), 31);
    months.push(keyOf(next).slice(0, 'YYYY-MM'.length));
  }
  return months;
}
