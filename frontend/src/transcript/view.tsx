import { Button } from '@jupyterlab/ui-components';
import React, { useLayoutEffect, useRef } from 'react';

import { useModel, useStore } from '../components/context';
import { Failure, Loading, LoadMore, Notice } from '../components/states';
import { Header } from './header';
import { Message } from './message';
import type { TranscriptModel } from './model';
import { ScrollKeeper } from './scroll-keeper';

export function TranscriptView({ model }: { model: TranscriptModel }): JSX.Element {
  const { trans } = useStore();
  useModel(model);
  const { conversation, messages, target, error } = model;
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
    keeper.current!.hold(node ?? 'end');
    node?.focus({ preventScroll: true });
  }, [target]);

  const notebook = conversation?.path?.endsWith('.ipynb') ? conversation.path : null;
  const count = messages.length;
  return (
    <>
      {conversation && <Header conversation={conversation} />}
      {error !== null && <Failure error={error} retry={() => model.refresh()} />}
      <div
        className="jp-ChatStore-scroller"
        ref={scroller}
        role="region"
        aria-label={trans.__('Messages')}
        tabIndex={0}
        data-autofocus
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
              isTarget={message.seq === target.seq}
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
      {conversation && model.hasLater && (
        <Button
          small
          className="jp-ChatStore-primary jp-ChatStore-toLatest"
          onClick={() => void model.jumpTo(null)}
        >
          {trans.__('Jump to the latest')}
        </Button>
      )}
    </>
  );
}
