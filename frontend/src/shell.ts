import type { ILabShell, JupyterFrontEnd } from '@jupyterlab/application';
import type { Widget } from '@lumino/widgets';

const VIEW = 'jp-ChatStore-view';

/**
 * Show a transcript or the usage view, and give it the focus.
 *
 * In JupyterLab, the view opens in the main area. In Notebook 7, where `labShell` is null, the main
 * area holds only the page's document, so the view goes in the right panel and replaces any view of
 * ours that is there.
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
