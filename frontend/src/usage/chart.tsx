import React from 'react';

import type { IUsage, IUsageRow } from '../api/records';
import { useStore } from '../components/context';
import { formatMonth } from '../wording';
import type { Series } from './series';
import type { ITimeline } from './timeline';

const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });
const MOST_LABELS = 7;

interface IProps {
  title: string;
  /** The name of the table that has the chart's figures. */
  table: string;
  timeline: ITimeline;
  series: Series;
  /** Names a row by its day or month, and its model. */
  nameOf: (row: IUsageRow) => string;
  measure: (usage: IUsage) => number | null;
  format: (value: number) => string;
}

/**
 * A chart with a bar for each day or month, stacked by model. CSS does the layout, so the chart
 * resizes without any code to measure it.
 */
export function Chart(props: IProps): JSX.Element {
  const { title, table, timeline, series, nameOf, measure, format } = props;
  const { bars, unit } = timeline;
  const { trans } = useStore();
  const sums = bars.map(({ rows }) => rows.reduce((sum, row) => sum + (measure(row) ?? 0), 0));
  const highest = Math.max(0, ...sums);
  const top = roundedUp(highest);
  const labelEvery = Math.ceil(bars.length / MOST_LABELS);
  const isLabelled = (index: number, stride: number) =>
    (bars.length - 1 - index) % (labelEvery * stride) === 0;
  return (
    <section className="jp-ChatStore-chart">
      <h3>{title}</h3>
      {highest === 0 ? (
        <p className="jp-ChatStore-facts">{trans.__('Nothing to chart in this period.')}</p>
      ) : (
        <div role="img" aria-label={trans.__('%1. The table "%2" has the figures.', title, table)}>
          <div className="jp-ChatStore-scale">
            {[top, top / 2, 0].map(value => (
              <span key={value}>{format(value)}</span>
            ))}
          </div>
          <div className="jp-ChatStore-plot">
            {bars.map(({ date, rows }, index) => (
              <div key={index} className="jp-ChatStore-column">
                {[...rows]
                  .filter(measure)
                  .sort((a, b) => series.rankOf(a.subkey) - series.rankOf(b.subkey))
                  .map(row => {
                    const value = measure(row) ?? 0;
                    return (
                      <div
                        key={row.subkey}
                        title={`${nameOf(row)} · ${format(value)}`}
                        style={{
                          height: `${(100 * value) / top}%`,
                          background: series.colourOf(row.subkey)
                        }}
                      />
                    );
                  })}
                {isLabelled(index, 1) && (
                  <span className={isLabelled(index, 3) ? undefined : 'jp-mod-minor'}>
                    {unit === 'day' ? DAY.format(date) : formatMonth(date)}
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
