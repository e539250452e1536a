import type { IRenderMime, IRenderMimeRegistry } from '@jupyterlab/rendermime';
import { JSONExt, type ReadonlyJSONObject } from '@lumino/coreutils';
import { Widget } from '@lumino/widgets';
import React, { createContext, useContext, useLayoutEffect, useMemo, useRef } from 'react';

export const RenderMimeContext = createContext<IRenderMimeRegistry | null>(null);

interface IProps {
  markdown: string;
  /**
   * A message's `mime_model`. If one of its MIME types is safe to render, it replaces `markdown`.
   */
  mimeModel?: ReadonlyJSONObject | null;
}

/** Render stored content with JupyterLab's own renderers, always as untrusted content. */
export function Rendered({ markdown, mimeModel }: IProps): JSX.Element {
  const registry = useContext(RenderMimeContext)!;
  const host = useRef<HTMLDivElement>(null);
  const output = useRef<{ renderer: IRenderMime.IRenderer; done: Promise<void> }>();

  const [mimeType, data] = useMemo(() => {
    const bundle = mimeModel?.data;
    const own = bundle && JSONExt.isObject(bundle) ? bundle : {};
    const safeType = registry.preferredMimeType(own, 'ensure');
    return safeType ? [safeType, own] : ['text/markdown', { 'text/markdown': markdown }];
  }, [registry, markdown, mimeModel]);

  useLayoutEffect(() => {
    const renderer = registry.createRenderer(mimeType);
    Widget.attach(renderer, host.current!);
    output.current = { renderer, done: Promise.resolve() };
    return () => renderer.dispose();
  }, [registry, mimeType]);

  useLayoutEffect(() => {
    const current = output.current!;
    const { renderer } = current;
    let isLatest = true;
    // Wait for the previous render to finish. Otherwise, while a reply streams, a render of older
    // text could finish last and replace the newer text.
    current.done = current.done.then(async () => {
      if (!isLatest) {
        return;
      }
      try {
        await renderer.renderModel(registry.createModel({ data, trusted: false }));
        // JupyterLab's sanitizer allows buttons that run a command. Stored text must not run any.
        renderer.node
          .querySelectorAll('[data-commandlinker-command]')
          .forEach(button => button.removeAttribute('data-commandlinker-command'));
      } catch (error) {
        console.warn('A stored message could not be rendered.', error);
        renderer.node.textContent = markdown;
      }
    });
    return () => {
      isLatest = false;
    };
  }, [registry, data, markdown]);

  return <div className="jp-ChatStore-rendered" ref={host} />;
}
