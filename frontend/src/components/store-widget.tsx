import { ReactWidget } from '@jupyterlab/ui-components';
import type { Message } from '@lumino/messaging';
import React from 'react';

import type { StoreModel } from '../models/store-model';
import type { IChatStore } from '../tokens';
import { StoreContext } from './context';

/**
 * A widget that shows a React view of a model. The widget pauses the model while it is hidden, so
 * that no requests are made, and disposes of the model when it is closed.
 */
export class StoreWidget<T extends StoreModel> extends ReactWidget {
  constructor(
    private readonly _store: IChatStore,
    readonly model: T,
    private readonly _view: React.ReactNode
  ) {
    super();
    this.addClass('jp-ChatStore');
    this.node.tabIndex = -1;
    model.paused = true;
  }

  override processMessage(message: Message): void {
    super.processMessage(message);
    if (/^after-(show|hide|attach|detach)$/.test(message.type)) {
      this.model.paused = !this.isVisible;
    }
  }

  override dispose(): void {
    this.model.dispose();
    super.dispose();
  }

  protected override onActivateRequest(): void {
    // The shell expects an activated widget to take the focus at once, but React renders later. So
    // focus the widget now, and move the focus to its `data-autofocus` element once that exists.
    this.node.focus();
    void this.renderPromise?.then(() =>
      this.node.querySelector<HTMLElement>('[data-autofocus]')?.focus()
    );
  }

  protected override onCloseRequest(): void {
    this.dispose();
  }

  protected render(): JSX.Element {
    return <StoreContext.Provider value={this._store}>{this._view}</StoreContext.Provider>;
  }
}
