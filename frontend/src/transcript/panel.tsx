import type { IRenderMimeRegistry } from '@jupyterlab/rendermime';
import React from 'react';

import { StoreWidget } from '../components/store-widget';
import { chatHistoryIcon } from '../icons';
import type { IChatStore } from '../tokens';
import { titleOf } from '../wording';
import { TranscriptModel } from './model';
import { RenderMimeContext } from './rendered';
import { TranscriptView } from './view';

export class TranscriptPanel extends StoreWidget<TranscriptModel> {
  constructor(store: IChatStore, rendermime: IRenderMimeRegistry, id: string) {
    const model = new TranscriptModel(store, id);
    super(
      store,
      model,
      <RenderMimeContext.Provider value={rendermime}>
        <TranscriptView model={model} />
      </RenderMimeContext.Provider>
    );
    this.id = `jp-chat-store-transcript-${id}`;
    this.addClass('jp-ChatStore-transcript');
    this.title.icon = chatHistoryIcon;
    this.title.label = store.trans.__('Conversation');
    model.stateChanged.connect(() => {
      if (model.conversation) {
        this.title.label = this.title.caption = titleOf(model.conversation, store.trans);
      } else if (model.isGone) {
        this.title.label = this.title.caption = store.trans.__('Deleted conversation');
      }
    });
  }
}
