import type { IRenderMimeRegistry } from '@jupyterlab/rendermime';
import React, { useCallback, useLayoutEffect, useMemo, useRef } from 'react';

import { useModel, useStore } from '../components/context';
import { Failure, Loading, LoadMore, Notice } from '../components/states';
import { useNotebookOf } from './cell-link';
import { RenderMimeContext } from './context';
import { Header } from './header';
import { Message } from './message';
import type { TranscriptModel } from './model';
import { ScrollKeeper } from './scroll-keeper';

interface IProps {
  model: TranscriptModel;
  /** Make the renderers whose relative links start from the folder of `path`. */
  renderersAt: (path: string) => IRenderMimeRegistry;
}

export function TranscriptView({ model, renderersAt }: IProps): JSX.Element {
  const { trans } = useStore();
  useModel(model);
  const { conversation, messages, target, basePath, error } = model;
  const renderers = useMemo(() => renderersAt(basePath), [renderersAt, basePath]);
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const keeper = useRef<ScrollKeeper>();

  useLayoutEffect(() => {
    keeper.current = new ScrollKeeper(scroller.current!, content.current!);
    return () => keeper.current?.dispose();
  }, []);
  useLayoutEffect(() => {
    keeper.current!.canFollow = !model.hasLater;
    keeper.current!.settle();
  });
  useLayoutEffect(() => {
    const node = content.current!.querySelector<HTMLElement>(':scope > [aria-current]');
    keeper.current!.hold(node ?? (target.place === 'start' ? 'start' : 'end'));
    node?.focus({ preventScroll: true });
  }, [target]);
  const showHit = useCallback((range: Range) => keeper.current!.show(range), []);

  const jumpTo = (place: 'start' | 'end') => {
    // The jump may remove the message that has the focus.
    scroller.current!.focus();
    void model.jumpTo(place);
  };
  const onKeyDown = (event: React.KeyboardEvent) => {
    const isTyping = (event.target as Element).matches('input, textarea');
    if ((event.ctrlKey || event.metaKey) && ['Home', 'End'].includes(event.key) && !isTyping) {
      event.preventDefault();
      jumpTo(event.key === 'Home' ? 'start' : 'end');
    }
  };

  const notebook = useNotebookOf(conversation);
  const count = messages.length;
  return (
    <RenderMimeContext.Provider value={renderers}>
      {conversation && (
        <Header conversation={conversation} original={model.original} jumpTo={jumpTo} />
      )}
      {error !== null && <Failure error={error} retry={() => model.retry()} />}
      <div
        className="jp-ChatStore-scroller"
        ref={scroller}
        role="region"
        aria-label={trans.__('Messages')}
        tabIndex={0}
        data-autofocus
        onKeyDown={onKeyDown}
      >
        <div className="jp-ChatStore-messages" ref={content}>
          {model.isGone && <Notice>{trans.__('This conversation has been deleted.')}</Notice>}
          {!conversation && !model.isGone && error === null && <Loading />}
          {conversation?.message_count === 0 && (
            <Notice>{trans.__('This conversation has no messages.')}</Notice>
          )}
          {conversation && model.hasEarlier && (
            <LoadMore
              label={trans.__('Show earlier messages')}
              count={count}
              load={() => model.loadEarlier()}
            />
          )}
          {messages.map(message => (
            <Message
              key={message.id}
              message={message}
              isTarget={message.seq === target.place}
              hit={message.seq === target.place ? target.hit : undefined}
              onHitFound={showHit}
              notebook={notebook}
            />
          ))}
          {conversation && model.hasLater && (
            <LoadMore
              label={trans.__('Show later messages')}
              count={count}
              load={() => model.loadLater()}
            />
          )}
        </div>
      </div>
    </RenderMimeContext.Provider>
  );
}
