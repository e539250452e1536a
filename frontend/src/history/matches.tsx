import React from 'react';

import type { ISearchResult } from '../api/records';
import { CommandIDs } from '../commands';
import { useStore } from '../components/context';
import { formatMoment, titleOf } from '../wording';
import type { Match } from './model';
import { Row } from './row';

/** The list of search results. */
export function Matches({
  items,
  match
}: {
  items: readonly ISearchResult[];
  match: Match;
}): JSX.Element {
  const { trans } = useStore();
  // Drop duplicates. A result can be on two pages if the ranking changed between the requests.
  const results = new Map(items.map(item => [`${item.conversation_id} ${item.seq}`, item]));
  return (
    <>
      {match === 'best' && items.length > 0 && (
        <p className="jp-ChatStore-facts jp-ChatStore-bestMatches">
          {trans.__('No message has all of these words. These are the best matches.')}
        </p>
      )}
      {[...results].map(([key, result]) => (
        <MatchRow key={key} result={result} />
      ))}
    </>
  );
}

function MatchRow({ result }: { result: ISearchResult }): JSX.Element {
  const { commands, trans } = useStore();
  const { conversation_id: id, seq, snippet, matches } = result;
  const title = titleOf(result, trans);
  return (
    <Row
      conversation={{ ...result, id }}
      open={() => void commands.execute(CommandIDs.open, { id, seq, hit: { snippet, matches } })}
      facts={[formatMoment(result.created_at)]}
    >
      <span className="jp-ChatStore-rowTitle" title={title} dir="auto">
        {isInTitle(result) ? highlighted(result) : title}
      </span>
      {!isInTitle(result) && (
        <span className="jp-ChatStore-snippet" dir="auto">
          {highlighted(result)}
        </span>
      )}
    </Row>
  );
}

/** Whether the snippet is the whole title, rather than a piece of a message or a path. */
function isInTitle({ seq, snippet, title }: ISearchResult): boolean {
  return seq === null && snippet === title;
}

/** A result's snippet, with each match in a `<mark>`. */
function highlighted({ snippet, matches }: ISearchResult): React.ReactNode[] {
  // Split into code points, which the server's offsets count. String indices count UTF-16 units.
  const points = [...snippet];
  const text = (start: number, end?: number) => points.slice(start, end).join('');
  const parts: React.ReactNode[] = [];
  let shown = 0;
  for (const [start, end] of matches) {
    parts.push(text(shown, start), <mark key={start}>{text(start, end)}</mark>);
    shown = end;
  }
  return [...parts, text(shown)];
}
