import { StoreModel } from '../models/store-model';

/** The server's warnings about chat programs that are installed but can't be recorded. */
export class WarningsModel extends StoreModel {
  sentences: string[] = [];

  /**
   * No change to a conversation affects the warnings. Like every model, this one still updates when
   * the browser tab regains the focus, and when the user presses Refresh.
   */
  protected follows(): boolean {
    return false;
  }

  protected async update(): Promise<void> {
    this.sentences = await this.store.client.captureWarnings();
  }
}
