/** Periods of whole days, in the browser's time zone. */

const DAY_MS = 24 * 60 * 60 * 1000;

/** The first and last days, both included, as YYYY-MM-DD. An empty string leaves that end open. */
export interface IDates {
  first: string;
  last: string;
}

/** Fixed dates, or a number of days that end today, whenever today is. */
export type Period = IDates | number;

export const ALL_TIME: IDates = { first: '', last: '' };

export function datesOf(period: Period): IDates {
  if (typeof period !== 'number') {
    return period;
  }
  const today = new Date();
  return { first: keyOf(addDays(today, 1 - period)), last: keyOf(today) };
}

export function isBackwards({ first, last }: IDates): boolean {
  return first !== '' && last !== '' && first > last;
}

/** How many days the period has. It is infinite if an end is open. */
export function lengthOf({ first, last }: IDates): number {
  return first && last ? (Date.parse(last) - Date.parse(first)) / DAY_MS + 1 : Infinity;
}

/** The period as a query's parameters. `until` is the first moment that is left out. */
export function boundsOf({ first, last }: IDates): { since?: string; until?: string } {
  // The server's calendar has the years 1 to 9999. A bound outside them excludes nothing.
  const bound = (date: Date) => {
    const year = date.getUTCFullYear();
    return year >= 1 && year <= 9999 ? date.toISOString() : undefined;
  };
  return {
    since: first ? bound(startOf(first)) : undefined,
    until: last ? bound(addDays(startOf(last), 1)) : undefined
  };
}

/** The first moment of a day (YYYY-MM-DD) or a month (YYYY-MM), in local time. */
export function startOf(key: string): Date {
  return new Date(`${key}T00:00`);
}

export function addDays(date: Date, days: number): Date {
  const later = new Date(date);
  later.setDate(date.getDate() + days);
  return later;
}

/** Format a date as YYYY-MM-DD in local time. `toISOString` would give the date in UTC. */
export function keyOf(date: Date): string {
  const padded = (part: number, length = 2) => String(part).padStart(length, '0');
  return `${padded(date.getFullYear(), 4)}-${padded(date.getMonth() + 1)}-${padded(date.getDate())}`;
}
