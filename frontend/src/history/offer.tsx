import { Button } from '@jupyterlab/ui-components';
import React from 'react';

import { attempt } from '../actions/failure';
import { announceImport } from '../actions/import-report';
import { useModel, useStore } from '../components/context';
import type { OfferModel } from './offer-model';

/** Asks whether to import the chat files that the server has found. */
export function Offer({ model }: { model: OfferModel }): JSX.Element | null {
  const store = useStore();
  const { changes, trans } = store;
  useModel(model);
  const { offer, isImporting } = model;
  if (!offer) {
    return null;
  }
  const accept = async () => {
    const name = trans.__('Chat files found here');
    await attempt(trans, async () => announceImport(store, name, await model.accept()));
    changes.announce(null);
  };
  return (
    <div className="jp-ChatStore-offer" role="group" aria-label={trans.__('Offer to import')}>
      <p>
        {trans._n('Import %1 chat found here?', 'Import %1 chats found here?', offer.count)}{' '}
        {offer.timed_out && trans.__('The search ran out of time, so there may be more.')}
      </p>
      <div className="jp-ChatStore-offerButtons">
        <Button
          className="jp-mod-styled jp-mod-accept"
          disabled={isImporting}
          onClick={() => void accept()}
        >
          {isImporting ? trans.__('Importing…') : trans.__('Import')}
        </Button>
        <Button
          className="jp-mod-styled jp-mod-reject"
          disabled={isImporting}
          onClick={() => void attempt(trans, () => model.decline())}
        >
          {trans.__('No thanks')}
        </Button>
      </div>
    </div>
  );
}
