/** A scroll position within this many pixels of the bottom counts as being at the bottom. */
const SLACK = 8;

type Held = HTMLElement | 'start' | 'end';

/**
 * Keeps the reader's place in a transcript while earlier pages are added above, and while Markdown,
 * maths and images change the heights of messages.
 *
 * Browsers have scroll anchoring of their own, but they turn it off at the very top of a scrolling
 * element, which is exactly where the reader is when an earlier page arrives.
 */
export class ScrollKeeper {
  /**
   * Whether to stay at the bottom as content grows, once the reader has scrolled there. Set this to
   * false while later messages remain to be loaded, as the bottom is then not the real end.
   */
  canFollow = true;

  constructor(
    private readonly _scroller: HTMLElement,
    private readonly _content: HTMLElement
  ) {
    this._observer.observe(_scroller);
    this._observer.observe(_content);
    _scroller.addEventListener('scroll', this._onScroll, { passive: true });
    _scroller.addEventListener('click', this._onClick, true);
  }

  dispose(): void {
    this._observer.disconnect();
    this._scroller.removeEventListener('scroll', this._onScroll);
    this._scroller.removeEventListener('click', this._onClick, true);
  }

  /** Keep a message at the top of the view, or stay at one end, until the reader scrolls. */
  hold(target: Held): void {
    this._held = target;
    this._detail = null;
    this._top = this._scroller.scrollTop;
    this.settle();
  }

  /** While a message is held, keep this part of it in view, however far down the message it is. */
  show(detail: Range): void {
    this._detail = detail;
    this.settle();
  }

  /** Correct the scroll position after a change of layout, so that the reader's place stays put. */
  settle(): void {
    const scroller = this._scroller;
    if (scroller.clientHeight === 0) {
      return;
    }
    // When the content shrinks, the browser changes the scroll position itself. Don't mistake that
    // for the reader scrolling away.
    const wasPushed = scroller.scrollHeight - scroller.clientHeight < this._top - 1;
    if (scroller.scrollTop !== this._top && !wasPushed) {
      this._held = null;
    }
    if (this._held) {
      scroller.scrollTop = this._topFor(this._held);
    } else if (this._anchor?.node.isConnected && this._anchor.node.offsetTop !== this._anchor.top) {
      scroller.scrollTop += this._anchor.node.offsetTop - this._anchor.top;
    }
    this._top = scroller.scrollTop;
    const node = [...this._content.querySelectorAll<HTMLElement>(':scope > article')].find(
      article => article.offsetTop + article.offsetHeight > this._top
    );
    this._anchor = node && { node, top: node.offsetTop };
  }

  /** The scroll position that shows what is held. */
  private _topFor(held: Held): number {
    const { scrollHeight, clientHeight } = this._scroller;
    if (typeof held === 'string') {
      return held === 'end' ? scrollHeight : 0;
    }
    const detail = this._detail?.getClientRects()[0];
    const depth = detail ? detail.top - held.getBoundingClientRect().top : 0;
    return held.offsetTop + Math.max(0, depth - clientHeight / 2);
  }

  private _isAtEnd(): boolean {
    const { scrollHeight, scrollTop, clientHeight } = this._scroller;
    return scrollHeight - scrollTop - clientHeight < SLACK;
  }

  private readonly _onScroll = () => {
    if (this._scroller.scrollTop > this._top && this._isAtEnd()) {
      this._held = this.canFollow ? 'end' : null;
      this._top = this._scroller.scrollTop;
    }
    this.settle();
  };

  /**
   * Stop holding the position when the reader changes a message's size, as by opening a collapsible
   * section. Staying at the bottom would push what they have just opened out of view.
   */
  private readonly _onClick = ({ target }: Event) => {
    if (target instanceof Element && target.closest('summary, [data-resizes]')) {
      this._held = null;
    }
  };

  private readonly _observer = new ResizeObserver(() => this.settle());
  /** The target of `hold`, until the reader scrolls away from it. */
  private _held: Held | null = null;
  /** The part of the held message that `show` was given. */
  private _detail: Range | null = null;
  /** The first message in view, and its offset when it was last measured. */
  private _anchor?: { node: HTMLElement; top: number };
  /** The scroll position when it was last measured. */
  private _top = 0;
}
