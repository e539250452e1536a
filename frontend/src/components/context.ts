import { createContext, useContext, useEffect, useReducer } from 'react';

import type { StoreModel } from '../models/store-model';
import type { IChatStore } from '../tokens';

export const StoreContext = createContext<IChatStore | null>(null);

/** A hook that gives a component the extension's shared services. */
export function useStore(): IChatStore {
  const store = useContext(StoreContext);
  if (!store) {
    throw new Error('This component needs a StoreContext above it.');
  }
  return store;
}

/** A hook that renders the component again whenever the model changes. */
export function useModel(model: StoreModel): void {
  const [, render] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    const slot = () => render();
    model.stateChanged.connect(slot);
    // The model may have changed after the component rendered and before the signal was connected.
    render();
    return () => void model.stateChanged.disconnect(slot);
  }, [model]);
}
