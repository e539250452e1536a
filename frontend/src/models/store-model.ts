import { VDomModel } from '@jupyterlab/ui-components';

import type { IChatStore } from '../tokens';

/** A streaming reply changes its conversation several times a second. */
const REST_MS = 500;

/**
 * A copy of something in the store, which follows the store's changes.
 *
 * Its tasks run one at a time, so an old answer never lands on top of a newer one.
 */
export abstract class StoreModel extends VDomModel {
  /** Why the last task failed, or null if it didn't. */
  error: unknown = null;

  constructor(protected readonly store: IChatStore) {
    super();
    store.changes.changed.connect((_, id) => {
      if (id === null || this.follows(id)) {
        this.refresh();
      }
    }, this);
  }

  /** Set while nobody can see the model. It then asks for nothing, and catches up afterwards. */
  set paused(paused: boolean) {
    this._paused = paused;
    void this._catchUp();
  }

  /** Catch up with the store soon. A burst of calls costs one update now and one after a rest. */
  refresh(): void {
    this._stale = true;
    void this._catchUp();
  }

  /** Whether a change to this conversation can matter. */
  protected abstract follows(conversationId: string): boolean;

  protected abstract update(): Promise<void>;

  /** Run a task after those before it, and then tell the views. A failure goes in `error`. */
  protected enqueue(task: () => Promise<void>): Promise<void> {
    this._queue = this._queue.then(async () => {
      try {
        await task();
        this.error = null;
      } catch (error) {
        this.error = error;
      }
      this.stateChanged.emit();
    });
    return this._queue;
  }

  private async _catchUp(): Promise<void> {
    if (this._busy) {
      return;
    }
    this._busy = true;
    while (this._stale && !this._paused && !this.isDisposed) {
      this._stale = false;
      await this.enqueue(() => this.update());
      await new Promise(resolve => setTimeout(resolve, REST_MS));
    }
    this._busy = false;
  }

  private _queue = Promise.resolve();
  private _busy = false;
  private _paused = false;
  private _stale = true;
}
