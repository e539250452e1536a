import type { INotebookTracker } from '@jupyterlab/notebook';
import type { IRenderMimeRegistry } from '@jupyterlab/rendermime';
import { createContext } from 'react';

/** The renderers for the transcript's conversation. */
export const RenderMimeContext = createContext<IRenderMimeRegistry | null>(null);

/** The open notebooks, or null in an application that has none. */
export const NotebooksContext = createContext<INotebookTracker | null>(null);
