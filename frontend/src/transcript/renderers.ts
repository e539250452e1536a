import { type IRenderMimeRegistry, RenderMimeRegistry } from '@jupyterlab/rendermime';
import type { Contents } from '@jupyterlab/services';

import { attempt } from '../actions/failure';
import type { IChatStore } from '../tokens';
import { parseMarked } from './markdown';

/** JupyterLab's renderers, set up for a conversation whose file is at `path`. */
export function renderersFor(
  path: string,
  { commands, trans }: IChatStore,
  rendermime: IRenderMimeRegistry,
  contents: Contents.IManager
): IRenderMimeRegistry {
  return rendermime.clone({
    resolver: new RenderMimeRegistry.UrlResolver({ path, contents }),
    markdownParser: {
      render: source => parseMarked(source, markdown => rendermime.markdownParser!.render(markdown))
    },
    latexTypesetter: {
      typeset: async node => {
        await rendermime.latexTypesetter?.typeset(node);
        // A wide formula scrolls sideways, and the keyboard must be able to reach it.
        node
          .querySelectorAll<HTMLElement>('mjx-container[display]')
          .forEach(formula => (formula.tabIndex = 0));
      }
    },
    // JupyterLab's own handler marks a link with a command, and `Rendered` removes all such marks.
    linkHandler: {
      handleLink: (link, path, id) =>
        link.addEventListener('click', event => {
          event.preventDefault();
          void attempt(trans, () => commands.execute('rendermime:handle-local-link', { path, id }));
        })
    }
  });
}
