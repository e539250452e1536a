import { Button } from '@jupyterlab/ui-components';
import React from 'react';

import { saveFile } from '../actions/transfer';
import type { IUsageRow } from '../api/records';
import { CommandIDs } from '../commands';
import { useStore } from '../components/context';
import { Facts } from '../components/labels';
import { Choice } from './controls';
import { usageCsv } from './csv';
import { type Grouping, groupingWords, nameOfGroup } from './groupings';
import type { IReport, UsageModel } from './model';
import { UsageTable } from './table';

/** The table of usage in the chosen groups, with the controls to regroup and download it. */
export function Breakdown({ model, report }: { model: UsageModel; report: IReport }): JSX.Element {
  const { commands, trans } = useStore();
  const words = groupingWords(trans);
  const { by, period } = report.choices;
  const { total } = report.byModel;
  const { calls_without_usage: noTokens, calls_without_cost: noCost } = total;
  const nameOf = (row: IUsageRow) =>
    by === 'conversation' && row.key !== null ? (
      <button
        className="jp-ChatStore-groupLink"
        onClick={() => void commands.execute(CommandIDs.open, { id: row.key })}
      >
        {nameOfGroup(by, row, trans)}
      </button>
    ) : (
      nameOfGroup(by, row, trans)
    );
  return (
    <section>
      <div className="jp-ChatStore-controls">
        <h3>{trans.__('Breakdown')}</h3>
        <Choice
          label={trans.__('Group by')}
          options={Object.entries(words).map(([name, { heading }]) => [name as Grouping, heading])}
          value={model.choices.by}
          onChange={by => model.choose({ by })}
        />
        <Button minimal small className="jp-ChatStore-outlined" onClick={() => download(report)}>
          {trans.__('Download CSV')}
        </Button>
      </div>
      <UsageTable
        key={JSON.stringify([by, period])}
        label={trans.__('Usage by %1', words[by].heading)}
        heading={words[by].heading}
        rows={report.groups}
        nameOf={nameOf}
        total={total}
      />
      <Facts
        facts={[
          by === 'tag' &&
            trans.__('A conversation counts under each of its tags, and once in the total'),
          noTokens > 0 &&
            trans._n('%1 call has no token count', '%1 calls have no token count', noTokens),
          noCost > 0 && trans._n('%1 call has no known cost', '%1 calls have no known cost', noCost)
        ]}
      />
    </section>
  );
}

function download({ choices: { by }, dates: { first, last }, groups }: IReport): void {
  const name = ['chat-usage-by', by, first && `from-${first}`, last && `to-${last}`];
  const options = { type: 'text/csv' };
  saveFile(new File([usageCsv(by, groups)], `${name.filter(Boolean).join('-')}.csv`, options));
}
