import React from 'react';

/** A line of short texts with dots between them. Empty, null and false entries are left out. */
export function Facts({ facts }: { facts: (string | null | false | undefined)[] }): JSX.Element {
  return (
    <span className="jp-ChatStore-facts">
      {facts.filter(Boolean).map((fact, index) => (
        <React.Fragment key={index}>
          {index > 0 && ' · '}
          <bdi>{fact}</bdi>
        </React.Fragment>
      ))}
    </span>
  );
}

export function Tags({ tags }: { tags: string[] }): JSX.Element | null {
  return tags.length ? (
    <span className="jp-ChatStore-tags">
      {tags.map((tag, index) => (
        <span key={index}>{tag}</span>
      ))}
    </span>
  ) : null;
}
