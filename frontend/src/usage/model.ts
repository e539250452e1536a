import type { IUsageReport, IUsageRow } from '../api/records';
import { StoreModel } from '../models/store-model';

export interface IDay {
  date: Date;
  /** A row for each model that was called that day. */
  rows: IUsageRow[];
}

/**
 * The usage view's model: tokens, cost and feedback over the last `dayCount` days. Days are in the
 * browser's time zone.
 */
export class UsageModel extends StoreModel {
  dayCount = 30;
  report: { days: IDay[]; byModel: IUsageReport } | null = null;

  setDayCount(count: number): void {
    this.dayCount = count;
    this.stateChanged.emit();
    this.refresh();
  }

  protected follows(): boolean {
    return true;
  }

  protected async update(): Promise<void> {
    const { client } = this.store;
    const first = 1 - this.dayCount;
    const dates = Array.from({ length: this.dayCount }, (_, index) => daysFromNow(first + index));
    const range = {
      since: keyOf(daysFromNow(first)),
      until: keyOf(daysFromNow(1)),
      tz: new Intl.DateTimeFormat().resolvedOptions().timeZone
    };
    const [byDay, byModel] = await Promise.all([
      client.usage({ by: 'day', then_by: 'model', ...range }),
      client.usage({ by: 'model', ...range })
    ]);
    const days = new Map<string, IDay>(dates.map(date => [keyOf(date), { date, rows: [] }]));
    for (const row of byDay.rows) {
      days.get(row.key ?? '')?.rows.push(row);
    }
    this.report = { days: [...days.values()], byModel };
  }
}

function daysFromNow(days: number): Date {
  const now = new Date();
  return new Date(now.getFullYear(), now.getMonth(), now.getDate() + days);
}

/** Format a date as YYYY-MM-DD in local time. `toISOString` would give the date in UTC. */
function keyOf(date: Date): string {
  const parts = [date.getFullYear(), date.getMonth() + 1, date.getDate()];
  return parts.map(part => String(part).padStart(2, '0')).join('-');
}
