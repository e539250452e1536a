/**
 * Highlights a search hit in a message on the page.
 *
 * It uses CSS highlights rather than `<mark>` elements, because React, JupyterLab's renderers and
 * MathJax each own part of a message's DOM, and none of them expects it to be changed.
 */

import type { Hit } from './hit';

const ALL = 'jp-ChatStore-match';
const BEST = 'jp-ChatStore-bestMatch';

/** Our own labels, and the source of formulas and diagrams, which isn't shown as text. */
const NOT_SEARCHED = [
  '.jp-ChatStore-byline',
  '.jp-ChatStore-facts',
  '.jp-ChatStore-footer',
  '.jp-RenderedMermaid',
  'mjx-container',
  'style'
].join();
const BLOCKS = 'div, p, pre, li, td, th, summary, h1, h2, h3, h4, h5, h6';

/**
 * Keep a hit highlighted in `root` while its content changes, until the returned function is called.
 *
 * `report` gets the match that the search result showed, each time that it is found anew. It gets
 * null if everything has been rendered and no match can be seen.
 */
export function highlight(
  root: HTMLElement,
  hit: Hit,
  report: (best: Range | null) => void
): () => void {
  let ranges: Range[] = [];
  let best: Range | undefined;
  const clear = () =>
    ranges.forEach(range => [ALL, BEST].forEach(name => highlightNamed(name)?.delete(range)));

  const update = () => {
    clear();
    const { text, rangeOf } = readText(root);
    const spans = hit.findIn(text);
    const previous = best;
    ranges = spans.map(([start, end]) => rangeOf(start, end));
    best = ranges[hit.bestOf(spans, text)];
    ranges.forEach(range => highlightNamed(range === best ? BEST : ALL)?.add(range));
    if (best) {
      if (best.startContainer !== previous?.startContainer) {
        uncover(best, root);
      }
      report(best);
    } else if (!root.querySelector('[aria-busy="true"]')) {
      report(null);
    }
  };

  const observer = new MutationObserver(update);
  observer.observe(root, {
    subtree: true,
    childList: true,
    characterData: true,
    attributeFilter: ['aria-busy']
  });
  update();
  return () => {
    observer.disconnect();
    clear();
  };
}

/**
 * The page has one highlight of each name, which all the open transcripts share. An older browser
 * has none, and only scrolls to the match.
 */
function highlightNamed(name: string): Highlight | null {
  if (typeof Highlight === 'undefined') {
    return null;
  }
  if (!CSS.highlights.has(name)) {
    CSS.highlights.set(name, new Highlight());
  }
  return CSS.highlights.get(name)!;
}

/** The text in an element, and a function that turns positions in that text into a range. */
function readText(root: HTMLElement): {
  text: string;
  rangeOf: (start: number, end: number) => Range;
} {
  const pieces: { node: Node; start: number }[] = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  let text = '';
  let lastBlock: Element | null = null;
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const parent = node.parentElement!;
    if (!parent.closest(NOT_SEARCHED)) {
      const block = parent.closest(BLOCKS);
      text += block === lastBlock ? '' : '\n';
      pieces.push({ node, start: text.length });
      text += node.textContent;
      lastBlock = block;
    }
  }
  const rangeOf = (start: number, end: number) => {
    const first = pieces.findLast(piece => piece.start <= start)!;
    const last = pieces.findLast(piece => piece.start < end)!;
    const range = new Range();
    range.setStart(first.node, start - first.start);
    range.setEnd(last.node, end - last.start);
    return range;
  };
  return { text, rangeOf };
}

/** Open and scroll the boxes between a range and `root`, such as a long tool result's. */
function uncover(range: Range, root: HTMLElement): void {
  for (let box = range.startContainer.parentElement; box && box !== root; box = box.parentElement) {
    if (box instanceof HTMLDetailsElement) {
      box.open = true;
    }
    const inner = range.getBoundingClientRect();
    const outer = box.getBoundingClientRect();
    box.scrollTop += inner.top - outer.top - box.clientHeight / 3;
    if (inner.right > outer.right || inner.left < outer.left) {
      box.scrollLeft += inner.left - outer.left - box.clientWidth / 3;
    }
  }
}
