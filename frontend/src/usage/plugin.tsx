import { ILabShell, ILayoutRestorer, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette, WidgetTracker } from '@jupyterlab/apputils';
import React from 'react';

import { CommandIDs, taking } from '../commands';
import { StoreWidget } from '../components/store-widget';
import { usageIcon } from '../icons';
import { reveal } from '../shell';
import { IChatStore } from '../tokens';
import { UsageModel } from './model';
import { UsageView } from './view';

class UsagePanel extends StoreWidget<UsageModel> {
  constructor(store: IChatStore, model: UsageModel) {
    super(store, model, <UsageView model={model} />);
    this.id = 'jp-chat-store-usage';
    this.title.icon = usageIcon;
    this.title.label = this.title.caption = store.trans.__('Chat usage');
    this.addClass('jp-ChatStore-usage');
  }
}

export const usagePlugin: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-chat-store:usage',
  description: 'Reports tokens and cost, and lists the replies that went wrong.',
  autoStart: true,
  requires: [IChatStore],
  optional: [ILabShell, ILayoutRestorer, ICommandPalette],
  activate: (
    app,
    store: IChatStore,
    labShell: ILabShell | null,
    restorer: ILayoutRestorer | null,
    palette: ICommandPalette | null
  ) => {
    const { commands, trans } = store;
    const tracker = new WidgetTracker<UsagePanel>({ namespace: 'chat-store-usage' });
    // In Notebook 7, opening a conversation closes this view. So the next view starts with the
    // choices of the last one.
    let latest: UsageModel | undefined;
    const newPanel = () => {
      const model = new UsageModel(store);
      model.choices = latest?.choices ?? model.choices;
      latest = model;
      return new UsagePanel(store, model);
    };
    commands.addCommand(CommandIDs.showUsage, {
      label: trans.__('Show Chat Usage'),
      describedBy: taking(),
      execute: async () => {
        const known = tracker.find(() => true);
        const panel = known ?? newPanel();
        reveal(app.shell, labShell, panel);
        if (!known) {
          await tracker.add(panel);
        }
      }
    });
    palette?.addItem({ command: CommandIDs.showUsage, category: trans.__('Chat History') });
    if (labShell) {
      void restorer?.restore(tracker, { command: CommandIDs.showUsage, name: () => 'usage' });
    }
  }
};
