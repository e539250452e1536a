import { HTMLSelect, InputGroup, notebookIcon, searchIcon } from '@jupyterlab/ui-components';
import React from 'react';

import { useStore } from '../components/context';
import { IconButton } from '../components/icon-button';
import { archiveIcon } from '../icons';
import type { HistoryModel } from './model';

interface IProps {
  model: HistoryModel;
  /** Move the focus from the search box to the first row. */
  enterList: () => void;
}

export function Filters({ model, enterList }: IProps): JSX.Element {
  const { trans } = useStore();
  const { query, tag, archived, notebookOnly } = model.filters;
  // Keep the selected tag in the list even when no conversation has that tag any more. Otherwise
  // the filter would still apply, and the user could not see it.
  const tags = [...new Set([...model.tags, tag])].filter(Boolean);
  const isSearching = query.trim() !== '';
  return (
    <div className="jp-ChatStore-filters" role="search" aria-label={trans.__('Conversations')}>
      <InputGroup
        type="text"
        role="searchbox"
        data-autofocus
        aria-label={trans.__('Search conversations')}
        placeholder={trans.__('Search conversations')}
        rightIcon={searchIcon}
        value={query}
        onChange={event => model.filter({ query: event.target.value })}
        onKeyDown={event => {
          // While an input method is composing text, these keys are its own.
          if (event.nativeEvent.isComposing) {
            return;
          }
          if (event.key === 'Escape') {
            model.filter({ query: '' });
          } else if (event.key === 'ArrowDown' || event.key === 'Enter') {
            event.preventDefault();
            enterList();
          }
        }}
      />
      <div className="jp-ChatStore-bar">
        <HTMLSelect
          aria-label={trans.__('Filter by tag')}
          options={[{ value: '', label: trans.__('All tags') }, ...tags]}
          value={tag}
          onChange={event => model.filter({ tag: event.target.value })}
        />
        <IconButton
          icon={notebookIcon}
          label={trans.__('Only the current notebook')}
          aria-pressed={notebookOnly}
          disabled={model.notebook === null && !notebookOnly}
          onClick={() => model.filter({ notebookOnly: !notebookOnly })}
        />
        <IconButton
          icon={archiveIcon}
          label={
            isSearching
              ? trans.__('A search includes archived conversations')
              : trans.__('Show archived conversations')
          }
          aria-pressed={archived && !isSearching}
          disabled={isSearching}
          onClick={() => model.filter({ archived: !archived })}
        />
      </div>
    </div>
  );
}
