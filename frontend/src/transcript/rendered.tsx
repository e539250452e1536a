import type { IRenderMime, IRenderMimeRegistry } from '@jupyterlab/rendermime';
import { JSONExt, type ReadonlyJSONObject } from '@lumino/coreutils';
import { Widget } from '@lumino/widgets';
import React, { createContext, useContext, useLayoutEffect, useMemo, useRef } from 'react';

export const RenderMimeContext = createContext<IRenderMimeRegistry | null>(null);

interface IProps {
  markdown: string;
  /** A message's `mime_model`, which is shown instead if any of it can be shown safely. */
  mimeModel?: ReadonlyJSONObject | null;
}

/** Stored content, through JupyterLab's own renderers. None of it is ever trusted. */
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
    // One at a time, or a streaming reply's older text could finish last.
    current.done = current.done.then(async () => {
      if (!isLatest) {
        return;
      }
      try {
        await renderer.renderModel(registry.createModel({ data, trusted: false }));
        // The sanitizer lets through buttons that run a JupyterLab command.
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
