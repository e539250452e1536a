/** A chat this close to its end counts as at its end. The panel pads its last message by 64 px. */
const NEAR_END_PX = 100;

/**
 * Keeps the reader's place in a chat panel while footers appear in it.
 *
 * Footers arrive after their messages, and the panel switches the browser's scroll anchoring off.
 * Each footer would otherwise push everything below it down.
 */
export class PlaceKeeper {
  private constructor(private readonly _scroller: HTMLElement) {}

  /** The one keeper of a panel's scrolling element. */
  static of(scroller: HTMLElement): PlaceKeeper {
    const keeper = PlaceKeeper._all.get(scroller) ?? new PlaceKeeper(scroller);
    PlaceKeeper._all.set(scroller, keeper);
    return keeper;
  }

  /** Make up for the growth of a footer's slot. Returns a function that stops doing so. */
  watch(slot: Element): () => void {
    this._observer.observe(slot);
    return () => this._observer.unobserve(slot);
  }

  /** Scroll by as much as the slots have grown: all of them at the end, else those above the view. */
  private _onResize(slots: Element[]): void {
    const { clientHeight, scrollHeight, scrollTop } = this._scroller;
    if (clientHeight === 0) {
      return; // The panel is hidden. The slots are reported again when it is shown.
    }
    const viewTop = this._scroller.getBoundingClientRect().top;
    const boxes = slots.map(slot => ({ slot, box: slot.getBoundingClientRect() }));
    let growth = 0;
    let growthAbove = 0;
    for (const { slot, box } of boxes.sort((a, b) => a.box.top - b.box.top)) {
      const wasAbove = box.top - growth < viewTop;
      growth += box.height - (this._heights.get(slot) ?? 0);
      growthAbove = wasAbove ? growth : growthAbove;
      this._heights.set(slot, box.height);
    }
    const wasAtEnd = scrollHeight - growth - scrollTop - clientHeight < NEAR_END_PX;
    const distance = wasAtEnd ? growth : growthAbove;
    if (distance > 0) {
      this._scroller.scrollTop += distance;
    }
  }

  private static readonly _all = new WeakMap<HTMLElement, PlaceKeeper>();
  private readonly _heights = new WeakMap<Element, number>();
  private readonly _observer = new ResizeObserver(entries =>
    this._onResize(entries.map(({ target }) => target))
  );
}
