import { expect, test } from 'vitest';

import type { IUsageRow } from '../src/api/records';
import { usageCsv } from '../src/usage/csv';

test.each([
  ['=1+1', `"'=1+1"`],
  ['+1', `"'+1"`],
  ['-1', `"'-1"`],
  ['@SUM(A1)', `"'@SUM(A1)"`],
  ['  =1', `"'  =1"`],
  ['\tx', `"'\tx"`],
  ['a-b, "c"\nd', '"a-b, ""c""\nd"'],
  [null, '']
])('the key %j is written as %j', (key, cell) => {
  const row = { key, calls: 0, input_tokens: null } as IUsageRow;
  expect(usageCsv('tag', [row]).split('\r\n')[1]).toBe(`${cell},0,,,,,,,,,`);
});
