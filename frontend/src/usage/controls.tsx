import { HTMLSelect } from '@jupyterlab/ui-components';
import React from 'react';

import { useStore } from '../components/context';
import { ALL_TIME, datesOf, type IDates, type Period } from './period';

const DAY_COUNTS = [7, 30, 90, 365];

interface IChoiceProps<T> {
  label: string;
  options: [value: T, label: string][];
  value: T;
  onChange: (value: T) => void;
}

/** A drop-down list with a label. */
export function Choice<T extends string>(props: IChoiceProps<T>): JSX.Element {
  return (
    <label className="jp-ChatStore-control">
      <span>{props.label}</span>
      <HTMLSelect
        aria-label={props.label}
        options={props.options.map(([value, label]) => ({ value, label }))}
        value={props.value}
        onChange={event => props.onChange(event.target.value as T)}
      />
    </label>
  );
}

interface IPeriodProps {
  period: Period;
  onChange: (period: Period) => void;
}

/** A list of the usual periods, and the chosen period's dates, which can be changed to any others. */
export function PeriodControls({ period, onChange }: IPeriodProps): JSX.Element {
  const { trans } = useStore();
  const dates = datesOf(period);
  const options = DAY_COUNTS.map((days): [string, string] => [
    String(days),
    trans._n('Last %1 day', 'Last %1 days', days)
  ]);
  options.push(['all', trans.__('All time')]);
  let value = 'all';
  if (typeof period === 'number') {
    value = String(period);
  } else if (dates.first || dates.last) {
    value = 'custom';
    options.push([value, trans.__('Custom')]);
  }
  const dateField = (label: string, end: keyof IDates) => (
    <label className="jp-ChatStore-control">
      <span>{label}</span>
      <input
        type="date"
        max="9999-12-31"
        value={dates[end]}
        onChange={event => onChange({ ...dates, [end]: event.target.value })}
      />
    </label>
  );
  return (
    <div className="jp-ChatStore-controls">
      <Choice
        label={trans.__('Period')}
        options={options}
        value={value}
        onChange={value => onChange(value === 'all' ? ALL_TIME : Number(value))}
      />
      {dateField(trans.__('From'), 'first')}
      {dateField(trans.__('To'), 'last')}
    </div>
  );
}
