/** Tell the user what an import did, and let them see the details or undo it. */

import { Dialog, Notification, showDialog } from '@jupyterlab/apputils';
import type { TranslationBundle } from '@jupyterlab/translation';
import React from 'react';

import type { IImportReport, IRemark } from '../api/records';
import type { IChatStore } from '../tokens';
import { attempt } from './failure';

const NOTICE_MS = 10_000;

export function announceImport(store: IChatStore, report: IImportReport): void {
  const { trans } = store;
  const { id, imported, updated, unchanged, skipped, warnings = [] } = report;
  const sentences = [
    trans.__(
      'Import finished: %1 new, %2 updated, %3 unchanged, %4 skipped.',
      imported,
      updated,
      unchanged,
      report.skipped_count ?? skipped.length
    )
  ];
  const actions: Notification.IAction[] = [];
  const offerList = (label: string, title: string, remarks: IRemark[]) =>
    actions.push({
      label,
      callback: event => {
        event.preventDefault(); // Keep the notification, with its other buttons.
        showRemarks(title, remarks, trans);
      }
    });
  if (skipped.length > 0) {
    offerList(trans.__('Show skipped'), trans.__('Skipped in this import'), skipped);
  }
  if (warnings.length > 0) {
    sentences.push(trans._n('%1 warning.', '%1 warnings.', report.warning_count ?? 0));
    offerList(trans.__('Show warnings'), trans.__('Warnings about this import'), warnings);
  }
  if (report.timed_out) {
    sentences.push(trans.__('The search ran out of time, so there may be more.'));
  }
  const isClean = actions.length === 0 && !report.timed_out;
  if (id && imported + updated > 0) {
    actions.push({ label: trans.__('Undo'), callback: () => void undo(store, id) });
  }
  Notification.emit(sentences.join(' '), isClean ? 'success' : 'warning', {
    autoClose: isClean && NOTICE_MS,
    actions
  });
}

async function undo({ changes, client, trans }: IChatStore, id: string): Promise<void> {
  await attempt(trans, async () => {
    const { removed, reverted, kept } = await client.undoImport(id);
    const message = trans.__(
      'Import undone: %1 removed, %2 reverted, %3 kept.',
      removed,
      reverted,
      kept.length
    );
    if (kept.length === 0) {
      Notification.success(message, { autoClose: NOTICE_MS });
      return;
    }
    const reason = trans.__('It has gone on since the import.');
    const remarks = kept.map(({ id, title }) => ({ name: title ?? id, reason }));
    const callback = () => showRemarks(trans.__('Kept conversations'), remarks, trans);
    Notification.warning(message, {
      autoClose: false,
      actions: [{ label: trans.__('Show kept'), callback }]
    });
  });
  changes.announce(null);
}

function showRemarks(title: string, remarks: IRemark[], trans: TranslationBundle): void {
  void showDialog({
    title,
    body: (
      <ul>
        {remarks.map(({ name, reason, count = 1 }, index) => (
          <li key={index}>
            <b>{name}</b>: {reason} {count > 1 && trans.__('(%1 times)', count)}
          </li>
        ))}
      </ul>
    ),
    buttons: [Dialog.okButton({ label: trans.__('Close') })]
  });
}
