import React from 'react';

import { useModel, useStore } from '../components/context';
import { Facts } from '../components/labels';
import { Failure, Loading, Notice } from '../components/states';
import { describeUsage } from '../wording';
import { Breakdown } from './breakdown';
import { Charts } from './charts';
import { PeriodControls } from './controls';
import type { UsageModel } from './model';
import { datesOf, isBackwards } from './period';
import { Replies } from './replies';

export function UsageView({ model }: { model: UsageModel }): JSX.Element {
  const { trans } = useStore();
  useModel(model);
  const { choices, report, error } = model;
  return (
    <>
      <div className="jp-ChatStore-header">
        <div>
          <h2>{trans.__('Chat usage')}</h2>
          {report && <Facts facts={describeUsage(report.byModel.total, trans)} />}
        </div>
        <PeriodControls period={choices.period} onChange={period => model.choose({ period })} />
      </div>
      {error !== null && <Failure error={error} retry={() => model.retry()} />}
      <div
        className="jp-ChatStore-report"
        role="region"
        aria-label={trans.__('Usage report')}
        aria-busy={report !== null && report.choices !== choices}
        tabIndex={0}
        data-autofocus
      >
        <Report model={model} />
      </div>
    </>
  );
}

function Report({ model }: { model: UsageModel }): JSX.Element | null {
  const { trans } = useStore();
  const { choices, report, error } = model;
  if (isBackwards(datesOf(choices.period))) {
    return <Notice>{trans.__('This period ends before it begins.')}</Notice>;
  }
  if (!report) {
    return error === null ? <Loading /> : null;
  }
  return (
    <>
      {report.byModel.rows.length === 0 ? (
        <Notice>{trans.__('No model was called in this period.')}</Notice>
      ) : (
        <>
          <Charts report={report} />
          <Breakdown model={model} report={report} />
        </>
      )}
      <Replies model={model} list={report.replies} />
    </>
  );
}
