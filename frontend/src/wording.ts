/** Functions that turn numbers, dates, records and errors into the text that users see. */

import { ServerConnection } from '@jupyterlab/services';
import type { TranslationBundle } from '@jupyterlab/translation';

import { StoreError } from './api/client';
import type { IUsage } from './api/records';

/** Shown in place of an unknown figure, which must not be mistaken for 0. */
const UNKNOWN = '–';

const numbers = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat(undefined, options);
const DOLLARS = { style: 'currency', currency: 'USD' } as const;
const COUNT = numbers({});
const COST = numbers(DOLLARS);
const SMALL_COST = numbers({ ...DOLLARS, maximumSignificantDigits: 2 });
const SECONDS = numbers({
  style: 'unit',
  unit: 'second',
  unitDisplay: 'narrow',
  maximumFractionDigits: 1
});
const MILLISECONDS = numbers({
  style: 'unit',
  unit: 'millisecond',
  unitDisplay: 'narrow',
  maximumFractionDigits: 0
});
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const EXACT_TIME = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });
const MONTH = new Intl.DateTimeFormat(undefined, { month: 'short', year: 'numeric' });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export function formatCount(count: number | null): string {
  return count === null ? UNKNOWN : COUNT.format(count);
}

/**
 * Format a cost in US dollars. A small cost keeps two significant digits, because most model calls
 * cost less than a cent and "$0.00" would read as free.
 */
export function formatCost(dollars: number | null): string {
  if (dollars === null) {
    return UNKNOWN;
  }
  return (dollars > 0 && dollars < 0.095 ? SMALL_COST : COST).format(dollars);
}

export function formatDuration(ms: number | null): string {
  if (ms === null) {
    return UNKNOWN;
  }
  return ms < 1000 ? MILLISECONDS.format(ms) : SECONDS.format(ms / 1000);
}

export function formatSize(bytes: number): string {
  const units = ['byte', 'kilobyte', 'megabyte', 'gigabyte'];
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), units.length - 1);
  const unitDisplay = power ? 'short' : 'long';
  const format = numbers({
    style: 'unit',
    unit: units[power],
    unitDisplay,
    maximumFractionDigits: 1
  });
  return format.format(bytes / 1000 ** power);
}

export const formatDate = (time: string | Date): string => DATE.format(new Date(time));
export const formatTime = (time: string): string => TIME.format(new Date(time));
export const formatExactTime = (time: Date): string => EXACT_TIME.format(time);
export const formatMonth = (time: Date): string => MONTH.format(time);
export const formatMoment = (time: string): string => MOMENT.format(new Date(time));

export function formatJson(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value, null, 2);
}

export function titleOf(record: { title: string | null }, trans: TranslationBundle): string {
  return record.title ?? trans.__('Untitled conversation');
}

/**
 * Describe the token counts and the cost, one phrase each, leaving out whichever is unknown. A
 * total begins with "at least" if some of its model calls reported no figure.
 */
export function describeUsage(usage: IUsage, trans: TranslationBundle): string[] {
  const { input_tokens: input, output_tokens: output, cost_usd: cost } = usage;
  const sum = (text: string, lacking: number) => (lacking ? trans.__('at least %1', text) : text);
  const parts = [];
  if (input !== null || output !== null) {
    const tokens = trans.__('%1 tokens in, %2 out', formatCount(input), formatCount(output));
    parts.push(sum(tokens, usage.calls_without_usage));
  }
  if (cost !== null) {
    parts.push(sum(formatCost(cost), usage.calls_without_cost));
  }
  return parts;
}

/** Say why something failed, in words for a user who has never seen the REST API. */
export function describeError(error: unknown, trans: TranslationBundle): string {
  if (error instanceof ServerConnection.NetworkError) {
    return trans.__('The Jupyter server could not be reached.');
  }
  if (error instanceof StoreError) {
    return describeRefusal(error, trans);
  }
  return error instanceof Error ? error.message : String(error);
}

function describeRefusal(
  { message, reason, status }: StoreError,
  trans: TranslationBundle
): string {
  switch (reason) {
    case 'conversation_not_found':
      return trans.__('This conversation has been deleted.');
    case 'message_not_found':
    case 'message_deleted':
      return trans.__('This message has been deleted.');
    case 'database_unavailable':
      return trans.__('The chat history is unavailable right now. %1', message);
    case 'forbidden':
    case 'internal_server_error':
    case null:
      return describeStatus(status, trans);
    default:
      return message;
  }
}

/** Describe an answer by its HTTP status alone, as when it came from JupyterHub or a proxy. */
function describeStatus(status: number, trans: TranslationBundle): string {
  switch (status) {
    case 401:
    case 403:
      return trans.__('The server refused this. You may need to log in again, in another tab.');
    case 404:
      return trans.__('The jupyter_chat_store extension is not running on this server.');
    case 413:
      return trans.__('This is larger than the server accepts.');
    case 424: // JupyterHub's answer for a user's server that has stopped.
    case 502:
    case 503:
    case 504:
      return trans.__('The Jupyter server is not answering. It may be stopped or restarting.');
    default:
      return trans.__('The server failed with error %1. Its log may say why.', status);
  }
}
