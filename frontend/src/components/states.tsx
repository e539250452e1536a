/** Components for the states of a view: empty, loading, failed, or with more to load. */

import { Button } from '@jupyterlab/ui-components';
import React, { useEffect, useRef } from 'react';

import { describeError } from '../wording';
import { useStore } from './context';

export function Notice({ children }: React.PropsWithChildren): JSX.Element {
  return (
    <p className="jp-ChatStore-notice" role="status">
      {children}
    </p>
  );
}

export function Loading(): JSX.Element {
  return <Notice>{useStore().trans.__('Loading…')}</Notice>;
}

export function Failure({ error, retry }: { error: unknown; retry: () => void }): JSX.Element {
  const { trans } = useStore();
  return (
    <div className="jp-ChatStore-failure" role="alert">
      <span>{describeError(error, trans)}</span>
      <Button minimal small onClick={retry}>
        {trans.__('Try again')}
      </Button>
    </div>
  );
}

interface IMoreProps {
  label: string;
  /**
   * How many items the list shows. When this changes and the button is still in view, another page
   * is loaded.
   */
  count: number;
  load: () => Promise<void>;
}

/** A button that loads the next page of a list, when it is clicked or scrolled into view. */
export function LoadMore({ label, count, load }: IMoreProps): JSX.Element {
  const node = useRef<HTMLDivElement>(null);
  const isLoading = useRef(false);
  const press = () => {
    if (!isLoading.current) {
      isLoading.current = true;
      void load().finally(() => (isLoading.current = false));
    }
  };
  useEffect(() => {
    const observer = new IntersectionObserver(entries => {
      if (entries.at(-1)?.isIntersecting) {
        node.current?.querySelector('button')?.click();
      }
    });
    observer.observe(node.current!);
    return () => observer.disconnect();
  }, [count]);
  return (
    <div className="jp-ChatStore-more" ref={node}>
      <Button minimal small onClick={press}>
        {label}
      </Button>
    </div>
  );
}
