/** Tell the user what an import did, and let them see the details or undo it. */

import { Dialog, Notification, showDialog } from '@jupyterlab/apputils';
import type { TranslationBundle } from '@jupyterlab/translation';
import React from 'react';

import type { IImportReport, IRemark } from '../api/records';
import type { IChatStore } from '../tokens';
import { formatCount } from '../wording';
import { attempt } from './failure';

const NOTICE_MS = 10_000;
/** JupyterLab cuts a notification short, so a long name would leave no room for the counts. */
const LONGEST_NAME = 36;
/** How many entries the server lists. Any entry after these only says that there were more. */
const MOST_LISTED = 1000;

/** Show a notification of what an import did. `name` is the name of the imported file. */
export function announceImport(store: IChatStore, name: string, report: IImportReport): void {
  const { trans } = store;
  const { id, imported, updated, skipped, warnings = [], branches = 0 } = report;
  const isClean = skipped.length + warnings.length + branches === 0 && !report.timed_out;
  const actions: Notification.IAction[] = [];
  if (!isClean) {
    actions.push({
      label: trans.__('Show details'),
      callback: event => {
        event.preventDefault(); // Keep the notification, with its Undo button.
        const details = <Details name={name} report={report} trans={trans} />;
        showReport(trans.__('Import Details'), details, trans);
      }
    });
  }
  if (id && imported + updated > 0) {
    actions.push({ label: trans.__('Undo'), callback: () => void undo(store, id) });
  }
  Notification.emit(summaryOf(shortened(name), report, trans), isClean ? 'success' : 'warning', {
    autoClose: isClean && NOTICE_MS,
    actions
  });
}

function summaryOf(name: string, report: IImportReport, trans: TranslationBundle): string {
  const { imported, updated, unchanged, branches = 0, warning_count: warnings = 0 } = report;
  const counts = [imported, updated, unchanged, report.skipped_count ?? report.skipped.length];
  const sentences = [
    trans.__('%1: %2 new, %3 updated, %4 unchanged, %5 skipped.', name, ...counts.map(formatCount)),
    branches > 0 &&
      trans._n('%1 hidden branch left out.', '%1 hidden branches left out.', branches),
    warnings > 0 && trans._n('%1 warning.', '%1 warnings.', warnings),
    report.timed_out && trans.__('The search ran out of time, so there may be more.')
  ];
  return sentences.filter(Boolean).join(' ');
}

/** Leave out the middle of a long name. Names in a series often differ only at their ends. */
function shortened(name: string): string {
  const characters = [...name];
  if (characters.length > LONGEST_NAME) {
    characters.splice(LONGEST_NAME / 2, characters.length - LONGEST_NAME + 1, '…');
  }
  return characters.join('');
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
    const callback = () =>
      showReport(
        trans.__('Kept Conversations'),
        <Remarks remarks={remarks} trans={trans} />,
        trans
      );
    Notification.warning(message, {
      autoClose: false,
      actions: [{ label: trans.__('Show kept'), callback }]
    });
  });
  changes.announce(null);
}

function showReport(title: string, content: JSX.Element, trans: TranslationBundle): void {
  void showDialog({
    title,
    body: (
      <div className="jp-ChatStore-importReport" role="group" aria-label={title} tabIndex={0}>
        {content}
      </div>
    ),
    buttons: [Dialog.okButton({ label: trans.__('Close') })]
  });
}

interface IDetailsProps {
  name: string;
  report: IImportReport;
  trans: TranslationBundle;
}

function Details({ name, report, trans }: IDetailsProps): JSX.Element {
  const { skipped, warnings = [], branches = 0 } = report;
  return (
    <>
      <p>{summaryOf(name, report, trans)}</p>
      {branches > 0 && (
        <p>
          {trans.__(
            'Editing a prompt or regenerating a reply hides a branch of the conversation. To import those as forks, run: %1',
            'jupyter chat-store import --branches FILE'
          )}
        </p>
      )}
      {skipped.length > 0 && (
        <>
          <h2>{trans.__('Skipped')}</h2>
          <Remarks remarks={skipped} total={report.skipped_count} trans={trans} />
        </>
      )}
      {warnings.length > 0 && (
        <>
          <h2>{trans.__('Imported, but not understood')}</h2>
          <Remarks remarks={warnings} total={report.warning_count} trans={trans} />
        </>
      )}
    </>
  );
}

interface IRemarksProps {
  remarks: IRemark[];
  /** The sum of all the remarks' counts, if the server may have cut the list short. */
  total?: number;
  trans: TranslationBundle;
}

function Remarks({ remarks, total, trans }: IRemarksProps): JSX.Element {
  const listed = total === undefined ? remarks : remarks.slice(0, MOST_LISTED);
  const shown = listed.reduce((sum, { count = 1 }) => sum + count, 0);
  return (
    <>
      {total !== undefined && shown < total && (
        <p>
          {trans.__(
            'This list is cut short. It has the first %1 of %2.',
            formatCount(shown),
            formatCount(total)
          )}
        </p>
      )}
      <ul>
        {listed.map(({ name, reason, count = 1 }, index) => (
          <li key={index}>
            <b>{name}</b>: {reason} {count > 1 && trans.__('(%1 times)', count)}
          </li>
        ))}
      </ul>
    </>
  );
}
