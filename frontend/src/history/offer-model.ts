import type { IImportReport, IOffer } from '../api/records';
import { StoreModel } from '../models/store-model';

/** The one-time offer to import the `.chat` files that were there before the store. */
export class OfferModel extends StoreModel {
  /** Null if there is nothing to offer. */
  offer: IOffer | null = null;
  isImporting = false;

  async accept(): Promise<IImportReport> {
    this._setImporting(true);
    try {
      const report = await this.store.client.importDiscovered();
      this._close();
      return report;
    } finally {
      this._setImporting(false);
    }
  }

  async decline(): Promise<void> {
    await this.store.client.declineOffer();
    this._close();
  }

  protected follows(): boolean {
    return false;
  }

  /**
   * Asking makes the server search its root. So ask again only while the offer is on show, as
   * another browser tab may have answered it.
   */
  protected async update(): Promise<void> {
    if (!this._isClosed && !this.isImporting) {
      const offer = await this.store.client.offer();
      this._isClosed ||= offer.count === 0;
      this.offer = this._isClosed ? null : offer;
    }
  }

  private _close(): void {
    this._isClosed = true;
    this.offer = null;
    this.stateChanged.emit();
  }

  private _setImporting(isImporting: boolean): void {
    this.isImporting = isImporting;
    this.stateChanged.emit();
  }

  private _isClosed = false;
}
