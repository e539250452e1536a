import React from 'react';

import type { IUsage } from '../api/records';
import { useStore } from '../components/context';
import { formatDate } from '../wording';
import type { IDay } from './model';
import type { Series } from './series';

const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });
const MOST_DAY_LABELS = 7;

interface IProps {
  title: string;
  days: IDay[];
  series: Series;
  measure: (usage: IUsage) => number | null;
  format: (value: number) => string;
}

/**
 * A chart with a bar for each day, stacked by model. CSS does the layout, so the chart resizes
 * without any code to measure it.
 */
export function Chart({ title, days, series, measure, format }: IProps): JSX.Element {
  const { trans } = useStore();
  const sums = days.map(({ rows }) => rows.reduce((sum, row) => sum + (measure(row) ?? 0), 0));
  const highest = Math.max(...sums);
  const top = roundedUp(highest);
  const labelEvery = Math.ceil(days.length / MOST_DAY_LABELS);
  const isLabelled = (index: number, stride: number) =>
    (days.length - 1 - index) % (labelEvery * stride) === 0;
  return (
    <section className="jp-ChatStore-chart">
      <h3>{title}</h3>
      {highest === 0 ? (
        <p className="jp-ChatStore-facts">{trans.__('Nothing to chart in this period.')}</p>
      ) : (
        <div role="img" aria-label={trans.__('%1. The table "By day" has the figures.', title)}>
          <div className="jp-ChatStore-scale">
            {[top, top / 2, 0].map(value => (
              <span key={value}>{format(value)}</span>
            ))}
          </div>
          <div className="jp-ChatStore-plot">
            {days.map(({ date, rows }, index) => (
              <div key={index} className="jp-ChatStore-day">
                {[...rows]
                  .filter(measure)
                  .sort((a, b) => series.rankOf(a.subkey) - series.rankOf(b.subkey))
                  .map(row => {
                    const value = measure(row) ?? 0;
                    const model = row.subkey ?? trans.__('Unknown model');
                    return (
                      <div
                        key={row.subkey}
                        title={`${formatDate(date)} · ${model} · ${format(value)}`}
                        style={{
                          height: `${(100 * value) / top}%`,
                          background: series.colourOf(row.subkey)
                        }}
                      />
                    );
                  })}
                {isLabelled(index, 1) && (
                  <span className={isLabelled(index, 3) ? undefined : 'jp-mod-minor'}>
                    {DAY.format(date)}
                  </span>
                )}
              </div>
            ))}
          </div>
        </div>
      )}
    </section>
  );
}

/** Round a value up for the top of the scale, so that the label halfway up is round too. */
function roundedUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([2, 3, 4, 6, 8].find(step => step * unit >= value) ?? 10);
}
