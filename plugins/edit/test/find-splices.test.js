import fc from 'fast-check';
import { expect, test } from 'vitest';
import { spliceFinder } from '../src/replace/find-splices';
import { applySplices } from '../src/text/splices';

const replace = (text, pattern, replacement, more) =>
  applySplices(text, spliceFinder({ pattern, replacement, ...more })(text));
const regex = { regex: true };

test.for([
  ['a.b axb', 'a.b', '$1$&', {}, '$1$& axb'],
  ['id ids _id idé id', 'id', 'X', { wholeWord: true }, 'X ids _id idé X'],
  ['ab a', 'a|ab', 'X', { ...regex, wholeWord: true }, 'X X'],
  ['caf\u00e9 cafe\u0301', 'caf\u00e9', 'X', {}, 'X X'],
  ['Id id', 'id', 'X', { ignoreCase: true }, 'X X'],
  ['a-b', '(\\w)\\-(?<z>\\w)', '$<z>${1}$10$$${x}', regex, 'baa0$${x}'],
  ['a\r\nb\r\n', '$', ';', regex, 'a;\r\nb;\r\n'],
  ['a\r\nb\r\n', 'a\nb', 'a\nx\nb', {}, 'a\r\nx\r\nb\r\n'],
  ['a\rb\r', 'a\nb', 'b\na', {}, 'b\ra\r'],
  ['a\r\nb\n', '\r\n', '\n', {}, 'a\nb\n'],
])('%j with %j to %j', ([text, pattern, replacement, more, expected]) => {
  expect(replace(text, pattern, replacement, more)).toBe(expected);
});

test.for([
  ['(a)', '$2'],
  ['(a)', '\\1'],
  ['(a', 'b'],
])('refuses %s to %s', ([pattern, replacement]) => {
  expect(() => replace('a', pattern, replacement, regex)).toThrow(/group/);
});

test('a CRLF file gets what its LF twin gets', () => {
  const textOf = (minLength, maxLength) => fc.string({ unit: fc.constantFrom('a', '\n', '😀'), minLength, maxLength });
  const crlf = (text) => text.replaceAll('\n', '\r\n');
  const property = fc.property(textOf(0, 12), textOf(1, 3), textOf(0, 3), (text, pattern, replacement) => {
    expect(replace(crlf(`\n${text}`), pattern, replacement)).toBe(crlf(`\n${text}`.replaceAll(pattern, replacement)));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
