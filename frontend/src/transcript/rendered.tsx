import type { IRenderMime } from '@jupyterlab/rendermime';
import { JSONExt, type ReadonlyJSONObject } from '@lumino/coreutils';
import { Widget } from '@lumino/widgets';
import React, { useContext, useLayoutEffect, useMemo, useRef, useState } from 'react';

import { useStore } from '../components/context';
import { Facts } from '../components/labels';
import { CodeActions } from './code-actions';
import { RenderMimeContext } from './context';
import { isTooSlowToRender, markMaths } from './markdown';

/** A Mermaid diagram keeps its source in a hidden block, which gets no buttons. */
const CODE_BLOCKS = 'pre:has(> code):not(.jp-RenderedMermaid *)';

interface IProps {
  markdown: string;
  /**
   * A message's `mime_model`. If one of its MIME types is safe to render, it replaces `markdown`.
   */
  mimeModel?: ReadonlyJSONObject | null;
}

/** Render stored content with JupyterLab's own renderers, always as untrusted content. */
export function Rendered({ markdown, mimeModel }: IProps): JSX.Element {
  const { trans } = useStore();
  const registry = useContext(RenderMimeContext)!;
  const content = useMemo(() => {
    const bundle = mimeModel?.data;
    const own = bundle && JSONExt.isObject(bundle) ? bundle : {};
    const safeType = registry.preferredMimeType(own, 'ensure');
    if (safeType) {
      return { mimeType: safeType, data: own };
    }
    return isTooSlowToRender(markdown)
      ? null
      : { mimeType: 'text/markdown', data: { 'text/markdown': markMaths(markdown) } };
  }, [registry, markdown, mimeModel]);

  return content ? (
    <Output {...content} markdown={markdown} />
  ) : (
    <>
      <Facts facts={[trans.__('Shown as raw text, because it would take too long to render.')]} />
      <pre className="jp-ChatStore-raw" dir="auto">
        {markdown}
      </pre>
    </>
  );
}

interface IOutputProps {
  mimeType: string;
  data: ReadonlyJSONObject;
  /** The text to show if the renderer fails. */
  markdown: string;
}

/** Hosts one of JupyterLab's renderers, and adds our buttons and labels to what it draws. */
function Output({ mimeType, data, markdown }: IOutputProps): JSX.Element {
  const { trans } = useStore();
  const registry = useContext(RenderMimeContext)!;
  const host = useRef<HTMLDivElement>(null);
  const output = useRef<{ renderer: IRenderMime.IRenderer; done: Promise<void> }>();
  const [shown, setShown] = useState<{ data: object; blocks: HTMLElement[] }>();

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
      makeTablesScroll(renderer.node, trans.__('Table'));
      nameCheckboxes(renderer.node);
      const blocks = [...renderer.node.querySelectorAll<HTMLElement>(CODE_BLOCKS)];
      blocks.forEach(block => wrap(block, 'jp-ChatStore-codeBlock'));
      setShown({ data, blocks });
    });
    return () => {
      isLatest = false;
    };
  }, [registry, data, markdown, trans]);

  return (
    <>
      <div className="jp-ChatStore-rendered" ref={host} aria-busy={shown?.data !== data} />
      {shown?.blocks.map((block, index) => (
        <ActionsAbove key={index} block={block} />
      ))}
    </>
  );
}

/**
 * The buttons of a code block that JupyterLab has rendered. React keeps the outer element, and the
 * inner one is moved to the block.
 */
function ActionsAbove({ block }: { block: HTMLElement }): JSX.Element {
  const bar = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => block.before(bar.current!), [block]);
  return (
    <div hidden>
      <div className="jp-ChatStore-codeActions" ref={bar}>
        {/* `innerText` leaves out text that the block's markup keeps off the page. */}
        <CodeActions code={() => block.innerText.replace(/\n$/, '')} />
      </div>
    </div>
  );
}

/** Put each table in a box that scrolls sideways, by keyboard too, if the table is too wide. */
function makeTablesScroll(root: HTMLElement, label: string): void {
  root.querySelectorAll('table').forEach(table => {
    const box = wrap(table, 'jp-ChatStore-tableBox');
    box.tabIndex = 0;
    box.setAttribute('role', 'group');
    box.setAttribute('aria-label', label);
  });
}

/** Name each checkbox of a task list after its item, for screen readers. */
function nameCheckboxes(root: HTMLElement): void {
  root
    .querySelectorAll('li input[type=checkbox]')
    .forEach(box => box.setAttribute('aria-label', box.parentElement!.textContent.trim()));
}

function wrap(node: Element, className: string): HTMLElement {
  const box = document.createElement('div');
  box.className = className;
  node.replaceWith(box);
  box.append(node);
  return box;
}
