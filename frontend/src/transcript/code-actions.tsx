import type { INotebookTracker } from '@jupyterlab/notebook';
import { addBelowIcon, UseSignal } from '@jupyterlab/ui-components';
import React, { useContext } from 'react';

import { CommandIDs } from '../commands';
import { useStore } from '../components/context';
import { CopyButton } from '../components/copy-button';
import { IconButton } from '../components/icon-button';
import { NotebooksContext } from './context';

interface IProps {
  code: () => string;
}

/** The buttons of a code block. */
export function CodeActions({ code }: IProps): JSX.Element {
  const { trans } = useStore();
  const notebooks = useContext(NotebooksContext);
  return (
    <>
      <CopyButton label={trans.__('Copy code')} text={code} />
      {notebooks && (
        <UseSignal signal={notebooks.currentChanged}>
          {() => <InsertButton code={code} notebooks={notebooks} />}
        </UseSignal>
      )}
    </>
  );
}

/** Adds the code as a new cell, below the current notebook's active cell. It never runs the code. */
function InsertButton({ code, notebooks }: IProps & { notebooks: INotebookTracker }): JSX.Element {
  const { commands, trans } = useStore();
  const panel = notebooks.currentWidget;
  const insert = async () => {
    if (panel) {
      const { context, content } = panel;
      await context.ready;
      const index = content.activeCellIndex + 1;
      const cell = context.model.sharedModel.insertCell(index, {
        cell_type: 'code',
        source: code(),
        // Trust is about a cell's outputs, and a new cell has none.
        metadata: { trusted: true }
      });
      // The notebook gives the focus to the cell that is active when the notebook is shown.
      content.activeCellIndex = index;
      await commands.execute(CommandIDs.openCell, { path: context.localPath, cellId: cell.id });
    }
  };
  return (
    <IconButton
      icon={addBelowIcon}
      label={
        panel ? trans.__('Insert into notebook') : trans.__('Insert into notebook (open one first)')
      }
      disabled={!panel}
      onClick={() => void insert()}
    />
  );
}
