import type { INotebookTracker } from '@jupyterlab/notebook';
import type { IRenderMimeRegistry } from '@jupyterlab/rendermime';
import React from 'react';

import { StoreWidget } from '../components/store-widget';
import { chatHistoryIcon } from '../icons';
import type { IChatStore } from '../tokens';
import { titleOf } from '../wording';
import { NotebooksContext } from './context';
import { TranscriptModel } from './model';
import { TranscriptView } from './view';

export class TranscriptPanel extends StoreWidget<TranscriptModel> {
  constructor(
    store: IChatStore,
    renderersAt: (path: string) => IRenderMimeRegistry,
    notebooks: INotebookTracker | null,
    id: string
  ) {
    const model = new TranscriptModel(store, id);
    super(
      store,
      model,
      <NotebooksContext.Provider value={notebooks}>
        <TranscriptView model={model} renderersAt={renderersAt} />
      </NotebooksContext.Provider>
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
