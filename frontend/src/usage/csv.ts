/** Writes a usage report as CSV. The columns have the names that the REST API gives them. */

import type { IUsageRow } from '../api/records';
import type { Grouping } from './groupings';

const FIGURES = [
  'calls',
  'input_tokens',
  'output_tokens',
  'cached_input_tokens',
  'reasoning_tokens',
  'cost_usd',
  'calls_without_usage',
  'calls_without_cost',
  'thumbs_up',
  'thumbs_down'
] as const;

/** Without this mark, Excel doesn't read a file as UTF-8. */
const BYTE_ORDER_MARK = '\uFEFF';
/** How a cell starts if a spreadsheet might run it as a formula. */
const FORMULA = /^[\t\r\n]|^\s*[=+\-@＝＋－＠]/;

/** There is no row for the total, so that a column can be summed. */
export function usageCsv(by: Grouping, rows: IUsageRow[]): string {
  const columns = by === 'conversation' ? (['title', ...FIGURES] as const) : FIGURES;
  const lines = rows.map(row => [row.key, ...columns.map(name => row[name])].map(cellOf));
  return (
    BYTE_ORDER_MARK + [[by, ...columns], ...lines].map(line => `${line.join(',')}\r\n`).join('')
  );
}

function cellOf(value: string | number | null): string {
  if (typeof value !== 'string') {
    return String(value ?? '');
  }
  const text = FORMULA.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}
