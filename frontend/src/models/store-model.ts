import { Signal } from '@lumino/signaling';

import type { IChatStore } from '../tokens';

/**
 * How long to wait between two updates. Without a wait, a streaming reply would cause several
 * updates a second.
 */
const REST_MS = 500;

/**
 * The base class of the models. A model holds data from the store, and updates the data when the
 * store changes.
 *
 * A model's tasks (updates, and loads that the user asks for) run one at a time, so a slow answer
 * to an old request never overwrites the answer to a newer request.
 *
 * Models import nothing that needs a DOM, so that their tests can run without a browser.
 */
export abstract class StoreModel {
  /** Emitted when the model's data or error may have changed, so that its views render again. */
  readonly stateChanged = new Signal<this, void>(this);
  /** The error that the last task threw, or null if the task succeeded. */
  error: unknown = null;

  constructor(protected readonly store: IChatStore) {
    store.changes.changed.connect((_, id) => {
      if (id === null || this.follows(id)) {
        this.refresh();
      }
    }, this);
  }

  /**
   * Pause the model while its view is hidden. A paused model doesn't update itself. When it is
   * resumed, it updates once if the store changed in the meantime.
   */
  set paused(paused: boolean) {
    this._paused = paused;
    void this._catchUp();
  }

  /**
   * Ask for an update. A burst of calls causes only two updates: one at once, and one after
   * `REST_MS`.
   */
  refresh(): void {
    this._stale = true;
    void this._catchUp();
  }

  /**
   * Repeat the task that failed, such as loading a page or jumping to a message, without waiting
   * for a pause to end. If it works, the outage is over, so every other model updates too.
   */
  async retry(): Promise<void> {
    await this.enqueue(this._failedTask ?? this._updateTask);
    if (this.error === null) {
      this.store.changes.announce(null);
    }
  }

  /** Stop following the store, and disconnect the views. */
  dispose(): void {
    this.isDisposed = true;
    Signal.clearData(this);
  }

  /** Whether a change to the given conversation calls for an update of this model. */
  protected abstract follows(conversationId: string): boolean;

  /** Read the model's data from the store again. */
  protected abstract update(): Promise<void>;

  /**
   * Run a task once all earlier tasks have finished, and then emit `stateChanged`. The promise
   * doesn't reject: if the task throws, its error is kept in `error`.
   */
  protected enqueue(task: () => Promise<void>): Promise<void> {
    this._queue = this._queue.then(async () => {
      try {
        await task();
        this.error = null;
        this._failedTask = null;
      } catch (error) {
        this.error = error;
        // An update that fails during an outage mustn't displace what the user asked for.
        if (task !== this._updateTask) {
          this._failedTask = task;
        }
      }
      this.stateChanged.emit();
    });
    return this._queue;
  }

  /** Update until no refresh is outstanding. Only one of these loops runs at a time. */
  private async _catchUp(): Promise<void> {
    if (this._busy) {
      return;
    }
    this._busy = true;
    while (this._stale && !this._paused && !this.isDisposed) {
      this._stale = false;
      await this.enqueue(this._updateTask);
      await new Promise(resolve => setTimeout(resolve, REST_MS));
    }
    this._busy = false;
  }

  protected isDisposed = false;
  /** An update that works shows that an outage is over, so it also repeats the task that failed. */
  private readonly _updateTask = async () => {
    await this.update();
    const failed = this._failedTask;
    this._failedTask = null;
    await failed?.();
  };
  private _failedTask: (() => Promise<void>) | null = null;
  private _queue = Promise.resolve();
  private _busy = false;
  private _paused = false;
  private _stale = true;
}
