/** Longer than the two clicks of a double click are apart. */
const DOUBLE_CLICK_MS = 1000;

type Action = () => Promise<void>;

/**
 * Make a function that runs an action, unless one with the same key is running or has only just
 * begun. So a double click, or a second click while the server is slow, does its work once.
 */
export function ignoringRepeats(): (key: string, action: Action) => Promise<void> {
  const busy = new Set<string>();
  return async (key, action) => {
    if (busy.has(key)) {
      return;
    }
    busy.add(key);
    const doubleClick = new Promise(resolve => setTimeout(resolve, DOUBLE_CLICK_MS));
    try {
      await action();
    } finally {
      void doubleClick.then(() => busy.delete(key));
    }
  };
}
