import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RowReader } from '../src/ripgrep/row-reader';

function read(chunks) {
  const events = [];
  const record = (...event) => events.push(event);
  const reader = new RowReader({ file: record, row: record, binary: () => record('binary') });
  for (const chunk of chunks) reader.push(chunk);
  return events;
}

const OUTPUT = [
  './a\n1:1:b\x009-before\r\n10:3:a b\n./a\n1:1:b: WARNING: stopped searching binary file\n\n',
  `./long\x001:1001:${'x'.repeat(1000)}HIT${'y'.repeat(1000)}\n2-\n`,
].join('');

test('reads the same rows wherever the chunks end', () => {
  const expected = [
    ['./a\n1:1:b'],
    [9, 0, 'before\r'],
    [10, 3, 'a b'],
    ['binary'],
    ['./long'],
    [1, 1001, `\0${'x'.repeat(119)}HIT${'y'.repeat(278)}\0`],
    [2, 0, ''],
  ];
  expect(read(OUTPUT.split(''))).toEqual(expected);
  const property = fc.property(fc.array(fc.nat(OUTPUT.length)), (cuts) => {
    const ends = [...cuts.sort((a, b) => a - b), OUTPUT.length];
    expect(read(ends.map((end, index) => OUTPUT.slice(ends[index - 1] ?? 0, end)))).toEqual(expected);
  });
  fc.assert(property, { seed: 1 });
});
