import { downloadIcon, MenuSvg } from '@jupyterlab/ui-components';

import type { IConversation } from '../api/records';
import { CommandIDs } from '../commands';
import type { IChatStore } from '../tokens';
import { exportFormats } from './transfer';

/** What the menu needs to know about its conversation. */
export type IMenuSubject = Pick<IConversation, 'id' | 'pinned' | 'archived'>;

/** Open the menu of actions for a conversation, just below `place` on the screen. */
export function openMenu(
  { commands, trans }: IChatStore,
  { id, pinned, archived }: IMenuSubject,
  place: { left: number; bottom: number }
): void {
  const formats = new MenuSvg({ commands });
  formats.title.label = trans.__('Export As');
  formats.title.icon = downloadIcon;
  for (const format of exportFormats(trans).keys()) {
    formats.addItem({ command: CommandIDs.export, args: { id, format } });
  }

  const menu = new MenuSvg({ commands });
  const add = (command: string) => menu.addItem({ command, args: { id } });
  add(CommandIDs.continue);
  menu.addItem({ type: 'separator' });
  add(CommandIDs.rename);
  add(CommandIDs.tag);
  add(pinned ? CommandIDs.unpin : CommandIDs.pin);
  add(archived ? CommandIDs.unarchive : CommandIDs.archive);
  menu.addItem({ type: 'submenu', submenu: formats });
  menu.addItem({ type: 'separator' });
  add(CommandIDs.delete);

  const opener = document.activeElement;
  menu.aboutToClose.connect(() => {
    if (opener instanceof HTMLElement) {
      opener.focus();
    }
    // Dispose of the menus later, because Lumino runs the chosen command after the menu closes.
    setTimeout(() => {
      formats.dispose();
      menu.dispose();
    });
  });
  menu.open(place.left, place.bottom);
}
