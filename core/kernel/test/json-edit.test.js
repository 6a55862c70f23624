import fc from 'fast-check';
import { parse } from 'jsonc-parser';
import { expect, test } from 'vitest';
import { setJsonValue } from '../src/config/json-edit.ts';

const TEXT = `// top
{
\t"a": [1,2], // about a
\t/* about b */
\t"b": [
\t\t"x", // about x
\t\t"y" // about y
\t] // after b
}
`;

test('a new key follows the style of the file and touches no neighbour', () => {
  const edited = setJsonValue(TEXT, ['c', 'd'], true);
  expect(edited).toBe(TEXT.replace('] // after b', '], // after b\n\t"c": {\n\t\t"d": true\n\t}'));
  expect(setJsonValue(edited, ['c'], undefined)).toBe(TEXT);
});

test('comments between the items of a list stay with them', () => {
  const edited = setJsonValue(TEXT, ['b'], ['x', 'y', 'z']);
  expect(edited).toContain('"x", // about x\n\t\t"y", // about y\n\t\t"z"\n\t]');
  expect(setJsonValue(edited, ['b'], ['x', 'y'])).toBe(TEXT);
});

test.each([
  ['', '{\n  "k": 1\n}\n'],
  ['// only this', '// only this\n{\n  "k": 1\n}\n'],
  ['{"a":1}', '{"a":1, "k": 1}'],
  ['{\r\n    "a": 1,\r\n}', '{\r\n    "a": 1,\r\n    "k": 1,\r\n}'],
  ['{"k":2,"k":3}', '{"k":2,"k":1}'],
])('sets a key in %j', (before, after) => {
  expect(setJsonValue(before, ['k'], 1)).toBe(after);
});

test('any edit gives the intended data and keeps every comment outside the value', () => {
  const gap = fc.constantFrom('', ' ', '\n  ', '\r\n', ' /* c */ ', ' // c\n');
  const value = fc.oneof(fc.nat(3), fc.array(fc.nat(3), { maxLength: 3 }), fc.constant({ a: 1 }));
  const key = fc.constantFrom('a', 'b', 'c');
  const members = fc.uniqueArray(fc.tuple(key, value, gap, gap), { selector: ([name]) => name });
  const change = fc.option(value, { nil: undefined });
  fc.assert(
    fc.property(members, fc.boolean(), gap, key, change, (entries, trailing, end, name, next) => {
      const body = entries.map(([own, item, before, after]) => `${before}"${own}": ${JSON.stringify(item)}${after}`);
      const text = `{${body.join(',')}${trailing && body.length > 0 ? ',' : ''}${end}}`;
      const edited = setJsonValue(text, [name], next);
      const errors = [];
      expect(parse(edited, errors, { allowTrailingComma: true })).toEqual({
        ...Object.fromEntries(entries),
        [name]: next,
      });
      expect(errors).toEqual([]);
      expect(edited.match(/[/*] c/g)).toEqual(text.match(/[/*] c/g));
    }),
    { seed: 1, numRuns: 3000 },
  );
});
