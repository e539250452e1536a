import type { Event } from '@jupyterlab/services';
import { type ISignal, Signal } from '@lumino/signaling';

const SCHEMA = 'https://events.jupyter.org/jupyter_chat_store/conversation/v1';

/**
 * Says when stored data may have changed, so that nothing has to poll. Polling would count as
 * activity, and keep an idle server from being culled.
 */
export class Changes {
  constructor(events: Event.IManager) {
    events.stream.connect((_, event) => {
      if (event.schema_id === SCHEMA && typeof event.conversation_id === 'string') {
        this.announce(event.conversation_id);
      }
    });
    // Events leave out other servers' writes, and whatever happened while the socket was down.
    window.addEventListener('focus', () => this.announce(null));
  }

  /** Gives a conversation's id, or null if any of them may have changed. */
  get changed(): ISignal<this, string | null> {
    return this._changed;
  }

  announce(conversationId: string | null): void {
    this._changed.emit(conversationId);
  }

  private readonly _changed = new Signal<this, string | null>(this);
}
