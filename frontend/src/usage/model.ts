import type { IUsageReport, IUsageRow } from '../api/records';
import { StoreModel } from '../models/store-model';
import { type Grouping, inOrder } from './groupings';
import { boundsOf, datesOf, type IDates, isBackwards, type Period } from './period';
import { ReplyList, type Trouble } from './reply-list';
import { type ITimeline, timelineOf, unitOf } from './timeline';

/** What the user has asked to see. */
export interface IChoices {
  period: Period;
  by: Grouping;
  trouble: Trouble;
}

export interface IReport {
  /** The choices that the report answers. They lag behind the model's until it has updated. */
  choices: IChoices;
  dates: IDates;
  timeline: ITimeline;
  byModel: IUsageReport;
  /** The table's rows, grouped by `choices.by`. */
  groups: IUsageRow[];
  replies: ReplyList;
}

/** The usage view's model: a period's tokens, cost and feedback, and its replies that went wrong. */
export class UsageModel extends StoreModel {
  choices: IChoices = { period: 30, by: 'model', trouble: 'ratedDown' };
  /** Null until it has loaded, after a failed update, and if the period ends before it begins. */
  report: IReport | null = null;

  choose(changes: Partial<IChoices>): void {
    this.choices = { ...this.choices, ...changes };
    this.stateChanged.emit();
    this.refresh();
  }

  loadMoreReplies(): Promise<void> {
    return this.enqueue(async () => {
      if (this.report) {
        this.report = { ...this.report, replies: await this.report.replies.extended() };
      }
    });
  }

  protected follows(): boolean {
    return true;
  }

  protected async update(): Promise<void> {
    try {
      this.report = await this._load(this.choices);
    } catch (error) {
      // Old figures would be taken for those of the period that the controls show.
      this.report = null;
      throw error;
    }
  }

  private async _load(choices: IChoices): Promise<IReport | null> {
    const { client } = this.store;
    const { by, period, trouble } = choices;
    const dates = datesOf(period);
    if (isBackwards(dates)) {
      return null;
    }
    const bounds = boundsOf(dates);
    const range = { ...bounds, tz: new Intl.DateTimeFormat().resolvedOptions().timeZone };
    // If the choices are unchanged, load as many replies as are shown, so the list doesn't jump.
    const shown = this.report?.choices === choices ? this.report.replies.items.length : 0;
    const [byTime, byModel, byChoice, replies] = await Promise.all([
      client.usage({ by: unitOf(dates), then_by: 'model', ...range }),
      client.usage({ by: 'model', ...range }),
      by === 'model' ? null : client.usage({ by, ...range }),
      ReplyList.load(client, trouble, bounds, shown)
    ]);
    const groups = inOrder(by, (byChoice ?? byModel).rows);
    return { choices, dates, timeline: timelineOf(dates, byTime.rows), byModel, groups, replies };
  }
}
