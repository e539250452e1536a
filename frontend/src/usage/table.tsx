import React from 'react';

import type { IUsageRow } from '../api/records';
import { useStore } from '../components/context';
import { formatCost, formatCount } from '../wording';

interface IProps {
  label: string;
  /** The heading of the first column. */
  heading: string;
  rows: (readonly [name: React.ReactNode, figures: IUsageRow])[];
  total?: IUsageRow;
}

export function UsageTable({ label, heading, rows, total }: IProps): JSX.Element {
  const { trans } = useStore();
  const columns: [string, (row: IUsageRow) => string][] = [
    [trans.__('Calls'), row => formatCount(row.calls)],
    [trans.__('Tokens in'), row => formatCount(row.input_tokens)],
    [trans.__('Tokens out'), row => formatCount(row.output_tokens)],
    [trans.__('Cost'), row => formatCost(row.cost_usd)],
    [trans.__('Good'), row => formatCount(row.thumbs_up)],
    [trans.__('Bad'), row => formatCount(row.thumbs_down)]
  ];
  const line = (name: React.ReactNode, row: IUsageRow, key?: number) => (
    <tr key={key}>
      <th scope="row">{name}</th>
      {columns.map(([title, cell]) => (
        <td key={title}>{cell(row)}</td>
      ))}
    </tr>
  );
  return (
    <table className="jp-ChatStore-table" aria-label={label}>
      <thead>
        <tr>
          {[heading, ...columns.map(([title]) => title)].map(title => (
            <th key={title} scope="col">
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{rows.map(([name, row], index) => line(name, row, index))}</tbody>
      {total && <tfoot>{line(trans.__('Total'), total)}</tfoot>}
    </table>
  );
}
