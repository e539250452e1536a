import type { IUsage, IUsageRow } from '../api/records';

/** How many model colours `style/usage.css` defines. Any further models are all grey. */
const COLOURS = 6;

export function tokensOf({ input_tokens: input, output_tokens: output }: IUsage): number | null {
  return input === null && output === null ? null : (input ?? 0) + (output ?? 0);
}

/** The models in a usage report, sorted by most tokens first, and the chart colour of each. */
export class Series {
  readonly rows: IUsageRow[];

  constructor(byModel: IUsageRow[]) {
    this.rows = [...byModel].sort((a, b) => (tokensOf(b) ?? 0) - (tokensOf(a) ?? 0));
  }

  rankOf(model: string | null): number {
    return this.rows.findIndex(({ key }) => key === model);
  }

  colourOf(model: string | null): string {
    const rank = this.rankOf(model);
    return `var(--jp-chat-store-series-${rank >= 0 && rank < COLOURS ? rank : 'other'})`;
  }
}
