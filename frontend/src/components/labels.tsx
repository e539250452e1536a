import React from 'react';

/** Short facts in a row. Those that are missing are left out. */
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
