import { expect, test } from 'vitest';

import { OriginalNotebook } from '../src/transcript/original-notebook';
import { add, api, loaded, nextChange, Rig } from './support';

test('a fork of a fork follows the notebook of the first original', async () => {
  const rig = await Rig.withEmptyStore();
  await add('first', [], { path: 'old.ipynb' });
  await api('POST', '/conversations/first/fork', { id: 'second' });
  const notebook = await loaded(new OriginalNotebook(rig.store, 'second'));
  expect(notebook.path).toBe('old.ipynb');
  await api('PATCH', '/conversations/first', { path: 'new.ipynb' });
  rig.changed('first');
  await nextChange(notebook);
  expect(notebook.path).toBe('new.ipynb');
});
