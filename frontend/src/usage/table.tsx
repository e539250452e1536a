import { Button } from '@jupyterlab/ui-components';
import React, { useState } from 'react';

import type { IUsageRow } from '../api/records';
import { useStore } from '../components/context';
import { formatCost, formatCount } from '../wording';

const PAGE = 50;

interface IProps {
  label: string;
  /** The heading of the first column. */
  heading: string;
  rows: IUsageRow[];
  /** What the first column shows for a row. */
  nameOf: (row: IUsageRow) => React.ReactNode;
  total?: IUsageRow;
}

/** In a narrow panel, CSS wraps each row's figures, and labels them from `data-label`. */
export function UsageTable({ label, heading, rows, nameOf, total }: IProps): JSX.Element {
  const { trans } = useStore();
  const [count, setCount] = useState(PAGE);
  const columns: [string, (row: IUsageRow) => string][] = [
    [trans.__('Calls'), row => formatCount(row.calls)],
    [trans.__('Tokens in'), row => formatCount(row.input_tokens)],
    [trans.__('Tokens out'), row => formatCount(row.output_tokens)],
    [trans.__('Cost'), row => formatCost(row.cost_usd)],
    [trans.__('Good'), row => formatCount(row.thumbs_up)],
    [trans.__('Bad'), row => formatCount(row.thumbs_down)]
  ];
  const line = (name: React.ReactNode, row: IUsageRow) => (
    <tr key={JSON.stringify([row.key, row.subkey])}>
      <th scope="row">{name}</th>
      {columns.map(([title, cell]) => (
        <td key={title} data-label={title}>
          {cell(row)}
        </td>
      ))}
    </tr>
  );
  return (
    <div className="jp-ChatStore-usageTable">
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
        <tbody>{rows.slice(0, count).map(row => line(nameOf(row), row))}</tbody>
        {total && <tfoot>{line(trans.__('Total'), total)}</tfoot>}
      </table>
      {/* Scrolling doesn't press this button, or what is under the table would be out of reach. */}
      {rows.length > count && (
        <div className="jp-ChatStore-more">
          <Button minimal small onClick={() => setCount(2 * count)}>
            {trans.__(
              'Show more rows (%1 of %2 shown)',
              formatCount(count),
              formatCount(rows.length)
            )}
          </Button>
        </div>
      )}
    </div>
  );
}
