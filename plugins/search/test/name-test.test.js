import { expect, test } from 'vitest';
import { nameTest } from '../src/name-test';

test.for(['sub\\a.txt', 'sub\\*.txt', '.\\sub\\a.txt', 'C:\\top\\sub\\a.txt'])(
  'on Windows, %s is a path',
  (pattern) => {
    const query = { pattern, searchType: 'files', ignoreCase: true };
    const isNamed = nameTest(query, { root: 'C:\\top', ignoreCase: true, platform: 'win32' });
    expect([isNamed('sub/a.txt'), isNamed('other/a.txt')]).toEqual([true, false]);
  },
);
