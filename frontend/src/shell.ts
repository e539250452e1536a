import type { ILabShell, JupyterFrontEnd } from '@jupyterlab/application';
import type { Widget } from '@lumino/widgets';

const VIEW = 'jp-ChatStore-view';

/**
 * Show a transcript or the usage view, and give it the focus.
 *
 * Notebook 7 has no `labShell`, and its main area holds only the page's document. There, one view
 * at a time goes in the right panel.
 */
export function reveal(
  shell: JupyterFrontEnd.IShell,
  labShell: ILabShell | null,
  view: Widget
): void {
  if (!view.isAttached) {
    if (!labShell) {
      [...shell.widgets('right')]
        .filter(other => other.hasClass(VIEW))
        .forEach(other => other.dispose());
    }
    view.addClass(VIEW);
    view.title.closable = labShell !== null;
    shell.add(view, labShell ? 'main' : 'right');
  }
  shell.activateById(view.id);
}
