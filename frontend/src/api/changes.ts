import type { Event } from '@jupyterlab/services';
import { type ISignal, Signal } from '@lumino/signaling';

const SCHEMA = 'https://events.jupyter.org/jupyter_chat_store/conversation/v1';

/**
 * Signals when stored data may have changed, so that no view has to poll the server. Jupyter would
 * count polling as user activity, and would then never shut down an idle server.
 */
export class Changes {
  constructor(events: Event.IManager) {
    events.stream.connect((_, event) => {
      if (event.schema_id === SCHEMA && typeof event.conversation_id === 'string') {
        this.announce(event.conversation_id);
      }
    });
  }

  /** Emits the id of the conversation that changed, or null if any conversation may have. */
  get changed(): ISignal<this, string | null> {
    return this._changed;
  }

  /** Emit `changed`, which makes the models that show this conversation read it again. */
  announce(conversationId: string | null): void {
    this._changed.emit(conversationId);
  }

  private readonly _changed = new Signal<this, string | null>(this);
}
