// Skips, by name, the tests that need something which Wine lacks or which only Unix has.
import { beforeEach } from 'vitest';

/** For each gap, the starts of the titles of the tests that meet it. */
const GAPS = {};

beforeEach(({ task, skip }) => {
  const [gap] = Object.entries(GAPS).find(([, titles]) => titles.some((title) => task.name.startsWith(title))) ?? [];
  if (gap) skip(gap);
});
