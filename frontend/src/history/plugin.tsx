import { ILayoutRestorer, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { INotebookTracker } from '@jupyterlab/notebook';
import React from 'react';

import { CommandIDs, taking } from '../commands';
import { StoreWidget } from '../components/store-widget';
import { chatHistoryIcon } from '../icons';
import { IChatStore } from '../tokens';
import { HistoryModel } from './model';
import { HistoryView } from './view';

class HistoryPanel extends StoreWidget<HistoryModel> {
  constructor(store: IChatStore, model: HistoryModel) {
    super(store, model, <HistoryView model={model} />);
    this.id = 'jp-chat-store-history';
    this.title.icon = chatHistoryIcon;
    this.title.caption = store.trans.__('Chat history');
    this.addClass('jp-ChatStore-history');
    this.node.setAttribute('role', 'region');
    this.node.setAttribute('aria-label', this.title.caption);
  }
}

export const historyPlugin: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-chat-store:history',
  description: 'Adds the side panel that lists and searches conversations.',
  autoStart: true,
  requires: [IChatStore],
  optional: [INotebookTracker, ILayoutRestorer, ICommandPalette],
  activate: (
    app,
    store: IChatStore,
    notebooks: INotebookTracker | null,
    restorer: ILayoutRestorer | null,
    palette: ICommandPalette | null
  ) => {
    const { trans } = store;
    const model = new HistoryModel(store);
    const panel = new HistoryPanel(store, model);
    app.shell.add(panel, 'left', { rank: 2100 });
    restorer?.add(panel, panel.id);

    if (notebooks) {
      const followNotebook = () => {
        const context = notebooks.currentWidget?.context;
        context?.pathChanged.connect(followNotebook);
        model.setNotebook(context?.localPath ?? null);
      };
      notebooks.currentChanged.connect(followNotebook);
      followNotebook();
    }

    app.commands.addCommand(CommandIDs.showHistory, {
      label: trans.__('Show Chat History'),
      describedBy: taking(),
      execute: () => app.shell.activateById(panel.id)
    });
    palette?.addItem({ command: CommandIDs.showHistory, category: trans.__('Chat History') });
  }
};
