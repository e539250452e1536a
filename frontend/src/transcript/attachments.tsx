import { fileIcon } from '@jupyterlab/ui-components';
import React, { useState } from 'react';

import type { IAttachment, IMessage } from '../api/records';
import { useStore } from '../components/context';
import { Icon } from '../components/icon-button';
import { Facts } from '../components/labels';
import { formatSize } from '../wording';

/** List a message's stored attachments, and then the attached files of which no copy was kept. */
export function Attachments({ message }: { message: IMessage }): JSX.Element | null {
  const { client, trans } = useStore();
  const { attachments, references } = message;
  const kept = new Set(attachments.map(({ metadata }) => metadata.value));
  const unkept = references.flatMap(({ value }) =>
    typeof value === 'string' && !kept.has(value) ? [value] : []
  );
  if (attachments.length + unkept.length === 0) {
    return null;
  }
  return (
    <ul className="jp-ChatStore-attachments" aria-label={trans.__('Attachments')}>
      {attachments.map(attachment => (
        <li key={attachment.id}>
          <Attachment attachment={attachment} url={client.attachmentUrl(message, attachment)} />
        </li>
      ))}
      {unkept.map((path, index) => (
        <li key={index} className="jp-ChatStore-bar">
          <Icon icon={fileIcon} />
          {path}
          <Facts facts={[trans.__('no copy was kept')]} />
        </li>
      ))}
    </ul>
  );
}

function Attachment({ attachment, url }: { attachment: IAttachment; url: string }): JSX.Element {
  const { name, size, mime_type: type } = attachment;
  const [isImage, setImage] = useState(type.startsWith('image/'));
  return (
    <a href={url} download={name}>
      {isImage && <img src={url} alt={name} loading="lazy" onError={() => setImage(false)} />}
      <span className="jp-ChatStore-bar">
        <Icon icon={fileIcon} />
        {name}
        <Facts facts={[formatSize(size)]} />
      </span>
    </a>
  );
}
