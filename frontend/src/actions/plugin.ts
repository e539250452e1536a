import { ILabShell, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { deleteIcon, editIcon, type LabIcon, launchIcon } from '@jupyterlab/ui-components';
import type { ReadonlyPartialJSONObject as Args } from '@lumino/coreutils';

import type { IConversation } from '../api/records';
import { CommandIDs, taking } from '../commands';
import { archiveIcon, labelIcon, pinIcon } from '../icons';
import { IChatStore } from '../tokens';
import { ITranscriptTracker } from '../transcript/tokens';
import { ChatPanels } from './chat-panels';
import { confirmAndDelete, editTags, rename } from './dialogs';
import { attempt } from './failure';
import { forkFrom } from './fork';
import { ignoringRepeats } from './repeats';
import { chooseAndImport, download, exportFormats } from './transfer';

/** A command that acts on one conversation. */
interface IAction {
  label: string;
  /** The label in the command palette, where "Rename…" alone wouldn't say what is renamed. */
  paletteLabel: string;
  icon?: LabIcon;
  /** Whether the palette offers the action while this conversation's transcript is current. */
  suits?: (conversation: IConversation) => boolean;
  isAvailable?: () => boolean;
  run: (id: string) => Promise<unknown>;
}

export const actionsPlugin: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-chat-store:actions',
  description: 'Adds the commands that continue, fork, organize, import and export conversations.',
  autoStart: true,
  requires: [IChatStore, ITranscriptTracker],
  optional: [ILabShell, ICommandPalette],
  activate: (
    app,
    store: IChatStore,
    transcripts: ITranscriptTracker,
    labShell: ILabShell | null,
    palette: ICommandPalette | null
  ) => {
    const { changes, client, commands, trans } = store;
    const category = trans.__('Chat History');

    const current = () => {
      const panel = transcripts.currentWidget;
      const isCurrent = labShell ? panel === labShell.currentWidget : panel?.isVisible;
      return (isCurrent && panel?.model.conversation) || null;
    };
    const idOf = (args: Args) => (typeof args.id === 'string' ? args.id : current()?.id);
    const isEnabled = (args: Args) => idOf(args) !== undefined;
    const executing = (run: (id: string, args: Args) => Promise<unknown>) => async (args: Args) => {
      const id = idOf(args);
      if (id !== undefined) {
        await attempt(trans, () => run(id, args));
        // Update the views now. The server's event won't arrive if the events socket is down, and
        // users must still see the result of their action.
        changes.announce(id);
      }
    };

    const chats = new ChatPanels(app, store, labShell === null);
    const once = ignoringRepeats();

    const actions: Record<string, IAction> = {
      [CommandIDs.continue]: {
        label: trans.__('Continue in Chat'),
        paletteLabel: trans.__('Continue Conversation in Chat'),
        icon: launchIcon,
        isAvailable: () => chats.isAvailable,
        run: id => once(`continue ${id}`, () => chats.open(id))
      },
      [CommandIDs.rename]: {
        label: trans.__('Rename…'),
        paletteLabel: trans.__('Rename Conversation…'),
        icon: editIcon,
        run: id => rename(store, id)
      },
      [CommandIDs.tag]: {
        label: trans.__('Edit Tags…'),
        paletteLabel: trans.__('Edit Conversation Tags…'),
        icon: labelIcon,
        run: id => editTags(store, id)
      },
      [CommandIDs.pin]: {
        label: trans.__('Pin'),
        paletteLabel: trans.__('Pin Conversation'),
        icon: pinIcon,
        suits: ({ pinned }) => !pinned,
        run: id => client.update(id, { pinned: true })
      },
      [CommandIDs.unpin]: {
        label: trans.__('Unpin'),
        paletteLabel: trans.__('Unpin Conversation'),
        icon: pinIcon,
        suits: ({ pinned }) => pinned,
        run: id => client.update(id, { pinned: false })
      },
      [CommandIDs.archive]: {
        label: trans.__('Archive'),
        paletteLabel: trans.__('Archive Conversation'),
        icon: archiveIcon,
        suits: ({ archived }) => !archived,
        run: id => client.update(id, { archived: true })
      },
      [CommandIDs.unarchive]: {
        label: trans.__('Unarchive'),
        paletteLabel: trans.__('Unarchive Conversation'),
        icon: archiveIcon,
        suits: ({ archived }) => archived,
        run: id => client.update(id, { archived: false })
      },
      [CommandIDs.delete]: {
        label: trans.__('Delete…'),
        paletteLabel: trans.__('Delete Conversation…'),
        icon: deleteIcon,
        run: id =>
          chats.closingDeleted(() => confirmAndDelete(store, app.serviceManager.contents, id))
      }
    };
    for (const [command, action] of Object.entries(actions)) {
      commands.addCommand(command, {
        label: args => (args.isPalette ? action.paletteLabel : action.label),
        icon: args => (args.isPalette ? undefined : action.icon),
        isEnabled,
        isVisible: args => {
          const conversation = args.isPalette ? current() : null;
          return (
            action.isAvailable?.() !== false &&
            (!conversation || action.suits?.(conversation) !== false)
          );
        },
        describedBy: taking('id', 'isPalette'),
        execute: executing(action.run)
      });
      palette?.addItem({ command, category, args: { isPalette: true } });
    }

    commands.addCommand(CommandIDs.fork, {
      label: trans.__('Fork from Here'),
      isEnabled,
      describedBy: taking('id', 'through'),
      execute: executing((id, { through }) => {
        const messageId = typeof through === 'string' ? through : undefined;
        return once(`fork ${id} ${messageId}`, () => forkFrom(store, chats, id, messageId));
      })
    });

    const formats = exportFormats(trans);
    const formatOf = ({ format }: Args) => (typeof format === 'string' ? format : 'json');
    commands.addCommand(CommandIDs.export, {
      label: args => {
        const name = formats.get(formatOf(args)) ?? formatOf(args);
        return args.isPalette ? trans.__('Export Conversation as %1', name) : name;
      },
      isEnabled,
      describedBy: taking('id', 'format', 'isPalette'),
      execute: executing((id, args) => download(store, id, formatOf(args)))
    });
    for (const format of formats.keys()) {
      palette?.addItem({ command: CommandIDs.export, category, args: { format, isPalette: true } });
    }

    commands.addCommand(CommandIDs.import, {
      label: trans.__('Import Conversations…'),
      describedBy: taking(),
      execute: () => chooseAndImport(store)
    });
    palette?.addItem({ command: CommandIDs.import, category });
  }
};
