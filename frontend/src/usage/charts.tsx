import React from 'react';

import type { IUsageRow } from '../api/records';
import { useStore } from '../components/context';
import { Fold } from '../components/fold';
import { formatCost, formatCount } from '../wording';
import { Chart } from './chart';
import { nameOfGroup } from './groupings';
import type { IReport } from './model';
import { Series, tokensOf } from './series';
import { UsageTable } from './table';

/** The charts of tokens and cost, their legend, and their figures as a table. */
export function Charts({ report: { timeline, byModel } }: { report: IReport }): JSX.Element {
  const { trans } = useStore();
  const series = new Series(byModel.rows);
  const words = {
    day: {
      tokens: trans.__('Tokens by day'),
      cost: trans.__('Cost by day'),
      table: trans.__('By day and model'),
      heading: trans.__('Day and model')
    },
    month: {
      tokens: trans.__('Tokens by month'),
      cost: trans.__('Cost by month'),
      table: trans.__('By month and model'),
      heading: trans.__('Month and model')
    }
  }[timeline.unit];
  const nameOf = (row: IUsageRow) =>
    `${nameOfGroup(timeline.unit, row, trans)} · ${row.subkey ?? trans.__('Unknown model')}`;
  const shared = { timeline, series, nameOf, table: words.table };
  return (
    <>
      <Chart title={words.tokens} measure={tokensOf} format={formatCount} {...shared} />
      <Chart title={words.cost} measure={usage => usage.cost_usd} format={formatCost} {...shared} />
      <ul className="jp-ChatStore-legend" aria-label={trans.__('Legend')}>
        {series.rows.map(row => (
          <li key={JSON.stringify(row.key)}>
            <span
              className="jp-ChatStore-swatch"
              style={{ background: series.colourOf(row.key) }}
            />
            {nameOfGroup('model', row, trans)}
          </li>
        ))}
      </ul>
      <Fold label={words.table}>
        <UsageTable
          label={words.table}
          heading={words.heading}
          rows={timeline.bars.flatMap(({ rows }) => rows)}
          nameOf={nameOf}
        />
      </Fold>
    </>
  );
}
