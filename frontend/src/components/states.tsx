/** Components for the states of a view: empty, loading, failed, or with more to load. */

import { Button } from '@jupyterlab/ui-components';
import React, { useEffect, useLayoutEffect, useRef, useState } from 'react';

import { describeError, formatExactTime } from '../wording';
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

interface IFailureProps {
  error: unknown;
  /** Usually the model's `retry`. The button shows that it is busy until the promise settles. */
  retry: () => Promise<void> | void;
}

/** Says why a view failed to load, and offers to try again. */
export function Failure({ error, retry }: IFailureProps): JSX.Element {
  const { trans } = useStore();
  const [isTrying, setTrying] = useState(false);
  const [failedAt, setFailedAt] = useState<Date | null>(null);
  const node = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const failure = node.current!;
    // The button goes away once it has worked. Keep the keyboard focus in the same view.
    return () => {
      if (failure.contains(document.activeElement)) {
        failure.closest('.jp-ChatStore')?.querySelector<HTMLElement>('[data-autofocus]')?.focus();
      }
    };
  }, []);
  const press = async () => {
    setTrying(true);
    await retry();
    setTrying(false);
    // If this is still on show, it failed again. Without the time, nothing would seem to happen.
    setFailedAt(new Date());
  };
  return (
    <div className="jp-ChatStore-failure" role="alert" ref={node}>
      <span>
        {describeError(error, trans)}{' '}
        {failedAt && trans.__('Last tried at %1.', formatExactTime(failedAt))}
      </span>
      <Button minimal small onClick={() => void (isTrying || press())}>
        {isTrying ? trans.__('Trying…') : trans.__('Try again')}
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
