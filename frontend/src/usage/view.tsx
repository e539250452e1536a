import { HTMLSelect } from '@jupyterlab/ui-components';
import React from 'react';

import type { IUsageReport } from '../api/records';
import { useModel, useStore } from '../components/context';
import { Fold } from '../components/fold';
import { Facts } from '../components/labels';
import { Failure, Loading, Notice } from '../components/states';
import { describeUsage, formatCost, formatCount, formatDate } from '../wording';
import { Chart } from './chart';
import type { IDay, UsageModel } from './model';
import { Series, tokensOf } from './series';
import { UsageTable } from './table';

const DAY_COUNTS = [7, 30, 90, 365];

export function UsageView({ model }: { model: UsageModel }): JSX.Element {
  const { trans } = useStore();
  useModel(model);
  const { report, error } = model;
  return (
    <>
      <div className="jp-ChatStore-header">
        <div>
          <h2>{trans.__('Chat usage')}</h2>
          {report && <Facts facts={describeUsage(report.byModel.total, trans)} />}
        </div>
        <HTMLSelect
          aria-label={trans.__('Period')}
          options={DAY_COUNTS.map(days => ({
            value: String(days),
            label: trans._n('Last %1 day', 'Last %1 days', days)
          }))}
          value={model.dayCount}
          onChange={event => model.setDayCount(Number(event.target.value))}
        />
      </div>
      {error !== null && <Failure error={error} retry={() => model.refresh()} />}
      <div
        className="jp-ChatStore-report"
        role="region"
        aria-label={trans.__('Usage report')}
        tabIndex={0}
        data-autofocus
      >
        {report ? <Report {...report} /> : error === null && <Loading />}
      </div>
    </>
  );
}

function Report({ days, byModel }: { days: IDay[]; byModel: IUsageReport }): JSX.Element {
  const { trans } = useStore();
  if (byModel.rows.length === 0) {
    return <Notice>{trans.__('No model was called in this period.')}</Notice>;
  }
  const { total } = byModel;
  const series = new Series(byModel.rows);
  const nameOf = (model: string | null) => model ?? trans.__('Unknown model');
  const legendOf = (model: string | null) => (
    <>
      <span className="jp-ChatStore-swatch" style={{ background: series.colourOf(model) }} />
      {nameOf(model)}
    </>
  );
  const { calls_without_usage: noTokens, calls_without_cost: noCost } = total;
  return (
    <>
      <Chart
        title={trans.__('Tokens by day')}
        days={days}
        series={series}
        measure={tokensOf}
        format={formatCount}
      />
      <Chart
        title={trans.__('Cost by day')}
        days={days}
        series={series}
        measure={usage => usage.cost_usd}
        format={formatCost}
      />
      <UsageTable
        label={trans.__('By model')}
        heading={trans.__('Model')}
        rows={series.rows.map(row => [legendOf(row.key), row])}
        total={total}
      />
      <Facts
        facts={[
          noTokens > 0 &&
            trans._n('%1 call has no token count', '%1 calls have no token count', noTokens),
          noCost > 0 && trans._n('%1 call has no known cost', '%1 calls have no known cost', noCost)
        ]}
      />
      <Fold label={trans.__('By day')}>
        <UsageTable
          label={trans.__('By day')}
          heading={trans.__('Day and model')}
          rows={days.flatMap(({ date, rows }) =>
            rows.map(row => [`${formatDate(date)} · ${nameOf(row.subkey)}`, row] as const)
          )}
        />
      </Fold>
    </>
  );
}
