import type { IRecallState } from '../api/records';
import { StoreModel } from '../models/store-model';

/** Whether assistants may search and read earlier conversations. */
export class RecallModel extends StoreModel {
  /** Null until the server has answered. */
  state: IRecallState | null = null;

  /** Switch recall on or off. `state` changes only once the server has saved the choice. */
  async choose(enabled: boolean): Promise<void> {
    await this.store.client.setRecall(enabled);
    await this.enqueue(() => this.update());
  }

  protected follows(): boolean {
    return false;
  }

  protected async update(): Promise<void> {
    this.state = await this.store.client.recall();
  }
}
