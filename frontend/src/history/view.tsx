import type { TranslationBundle } from '@jupyterlab/translation';
import { fileUploadIcon, refreshIcon } from '@jupyterlab/ui-components';
import React, { useLayoutEffect, useRef, useState } from 'react';

import { CommandIDs } from '../commands';
import { useModel, useStore } from '../components/context';
import { IconButton } from '../components/icon-button';
import { Failure, Loading, LoadMore, Notice } from '../components/states';
import { usageIcon } from '../icons';
import { RecallSwitch } from '../recall/switch';
import { Conversations } from './conversations';
import { Filters } from './filters';
import { Matches } from './matches';
import type { HistoryModel, IFilters } from './model';
import { Offer } from './offer';
import { rowOpeners } from './row';
import { Warnings } from './warnings';

export function HistoryView({ model }: { model: HistoryModel }): JSX.Element {
  const { changes, commands, trans } = useStore();
  useModel(model);
  useModel(model.warnings);
  const { found, applied, error } = model;
  const { sentences } = model.warnings;
  const count = found?.listing.items.length ?? 0;

  // A key that enters the list may be pressed before the results of the typing have arrived. So
  // remember the filters at that moment, and move the focus once their rows are shown.
  const rows = useRef<HTMLDivElement>(null);
  const [awaited, setAwaited] = useState<IFilters | null>(null);
  useLayoutEffect(() => {
    if (awaited === applied) {
      rowOpeners(rows.current)[0]?.focus();
      setAwaited(null);
    }
  }, [awaited, applied]);

  return (
    <>
      <div className="jp-ChatStore-bar jp-ChatStore-historyHeader">
        <h2>{trans.__('Chat history')}</h2>
        <IconButton
          icon={usageIcon}
          label={trans.__('Show usage')}
          onClick={() => void commands.execute(CommandIDs.showUsage)}
        />
        <IconButton
          icon={fileUploadIcon}
          label={trans.__('Import conversations')}
          onClick={() => void commands.execute(CommandIDs.import)}
        />
        <IconButton
          icon={refreshIcon}
          label={trans.__('Refresh')}
          onClick={() => changes.announce(null)}
        />
      </div>
      <Warnings sentences={sentences} />
      <Offer model={model.offer} />
      <Filters model={model} enterList={() => setAwaited(model.filters)} />
      {error !== null && <Failure error={error} retry={() => model.retry()} />}
      <div className="jp-ChatStore-unseen" role="status">
        {found?.kind === 'matches' &&
          count > 0 &&
          trans._n('%1 result shown', '%1 results shown', count)}
      </div>
      {/* A new key makes a new element, so the list scrolls to its top when the filters change. */}
      <div className="jp-ChatStore-rows" ref={rows} key={JSON.stringify(applied)}>
        {found?.kind === 'conversations' && <Conversations items={found.listing.items} />}
        {found?.kind === 'matches' && <Matches items={found.listing.items} match={found.match} />}
        {found?.listing.hasMore && (
          <LoadMore label={trans.__('Show more')} count={count} load={() => model.loadMore()} />
        )}
        {count === 0 &&
          error === null &&
          (found ? (
            <Notice>{whyEmpty(applied, sentences.length === 0, trans)}</Notice>
          ) : (
            <Loading />
          ))}
      </div>
      <RecallSwitch model={model.recall} />
    </>
  );
}

function whyEmpty(
  { query, tag, archived, notebookOnly }: IFilters,
  isRecording: boolean,
  trans: TranslationBundle
): string {
  if (query.trim()) {
    return trans.__('Nothing matches this search.');
  }
  if (tag || archived || notebookOnly) {
    return trans.__('No conversations match these filters.');
  }
  return isRecording
    ? trans.__('No conversations yet. Your chats will appear here, or you can import some.')
    : trans.__('No conversations yet. You can import some.');
}
