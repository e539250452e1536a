import { classes } from '@jupyterlab/ui-components';
import React, { useLayoutEffect, useRef } from 'react';

import type { IMessage } from '../api/records';
import { useStore } from '../components/context';
import { PlaceKeeper } from './place-keeper';
import { ReplyFooter } from './reply-footer';

/** The chat panel's elements: one message, and the list of all of them. */
const MESSAGE = '.jp-chat-message';
const LIST = '.jp-chat-messages-container';

interface IProps {
  /** The stored reply, if there is one and it has been loaded. */
  reply: IMessage | undefined;
  /** Whether the panel has no message for the reply, so that this slot belongs to its prompt. */
  isUnderPrompt: boolean;
}

/** Our place under one of the chat panel's messages. It has no height until it has a footer. */
export function FooterSlot({ reply, isUnderPrompt }: IProps): JSX.Element {
  const { trans } = useStore();
  const node = useRef<HTMLDivElement>(null);
  const isApart = reply !== undefined && isUnderPrompt;
  useLayoutEffect(() => {
    const scroller = node.current!.closest(LIST)?.parentElement;
    return scroller ? PlaceKeeper.of(scroller).watch(node.current!) : undefined;
  }, []);
  useLayoutEffect(() => (isApart ? setApart(node.current!) : undefined), [isApart]);
  return (
    <div ref={node} className={classes('jp-ChatStore-slot', isApart && 'jp-mod-apart')}>
      {isApart && (
        <p>
          <b>{reply.author?.name || trans.__('Assistant')}</b> <i>{trans.__('Empty reply')}</i>
        </p>
      )}
      {reply && <ReplyFooter message={reply} />}
    </div>
  );
}

/**
 * Lay a slot out below its prompt's bubble, where a reply would be. Returns a function that undoes
 * this. The slot can't be moved into the list, because the panel finds messages there by position.
 */
function setApart(slot: HTMLElement): (() => void) | undefined {
  const bubble = slot.closest<HTMLElement>(MESSAGE);
  const list = slot.closest(LIST);
  if (!bubble || !list) {
    return;
  }
  const { paddingLeft, paddingRight } = getComputedStyle(list);
  Object.assign(slot.style, { left: paddingLeft, right: paddingRight });
  const makeRoom = () => (bubble.style.marginBottom = `${slot.offsetHeight}px`);
  const observer = new ResizeObserver(makeRoom);
  makeRoom();
  observer.observe(slot);
  return () => {
    observer.disconnect();
    bubble.style.marginBottom = '';
  };
}
