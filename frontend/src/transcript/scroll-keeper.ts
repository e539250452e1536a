/** How near to the end still counts as being there, in pixels. */
const SLACK = 8;

/**
 * Keeps the reader's place while pages are added above it, and while Markdown, maths and images
 * change the heights of messages. Browsers' own anchoring is off at the very top of a scroller,
 * which is just where earlier pages arrive.
 */
export class ScrollKeeper {
  /** Whether the content's end is the conversation's, and so worth following. */
  canFollow = true;

  constructor(
    private readonly _scroller: HTMLElement,
    private readonly _content: HTMLElement
  ) {
    this._observer.observe(_scroller);
    this._observer.observe(_content);
    _scroller.addEventListener('scroll', this._onScroll, { passive: true });
    _scroller.addEventListener('toggle', this._onToggle, true);
  }

  dispose(): void {
    this._observer.disconnect();
    this._scroller.removeEventListener('scroll', this._onScroll);
    this._scroller.removeEventListener('toggle', this._onToggle, true);
  }

  /** Hold a message at the top, or the end at the bottom, until the reader scrolls. */
  hold(target: HTMLElement | 'end'): void {
    this._held = target;
    this._top = this._scroller.scrollTop;
    this.settle();
  }

  /** Make up for whatever has moved. */
  settle(): void {
    const scroller = this._scroller;
    if (scroller.clientHeight === 0) {
      return;
    }
    // Content that shrinks moves the scroller too, and that is not the reader's doing.
    const wasPushed = scroller.scrollHeight - scroller.clientHeight < this._top - 1;
    if (scroller.scrollTop !== this._top && !wasPushed) {
      this._held = null;
    }
    if (this._held) {
      scroller.scrollTop = this._held === 'end' ? scroller.scrollHeight : this._held.offsetTop;
    } else if (this._anchor?.node.isConnected && this._anchor.node.offsetTop !== this._anchor.top) {
      scroller.scrollTop += this._anchor.node.offsetTop - this._anchor.top;
    }
    this._top = scroller.scrollTop;
    const node = [...this._content.querySelectorAll<HTMLElement>(':scope > article')].find(
      article => article.offsetTop + article.offsetHeight > this._top
    );
    this._anchor = node && { node, top: node.offsetTop };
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

  /** Holding the end would push what the reader has just unfolded out of view. */
  private readonly _onToggle = () => {
    this._held = null;
  };

  private readonly _observer = new ResizeObserver(() => this.settle());
  private _held: HTMLElement | 'end' | null = null;
  private _anchor?: { node: HTMLElement; top: number };
  private _top = 0;
}
