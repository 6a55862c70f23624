import { expect, test } from 'vitest';
import { document, p, partOf, r, word } from './packages.js';

const TRACKED = { trackChanges: true };
const edit = async (bytes, oldText, newText, options) => (await word.edit(bytes, { oldText, newText, options })).bytes;
const changes = (bytes) => word.body(bytes, { options: { view: 'changes' } });
const xmlOf = (bytes) => partOf(bytes, 'word/document.xml');
const THEIRS = p(
  `${r('Cap: $')}<w:del w:id="1" w:author="Ann"><w:r><w:delText>1,000,000</w:delText></w:r></w:del>` +
    `<w:ins w:id="2" w:author="Ann">${r('10,000 per claim')}</w:ins>`,
);

test('a reader is told whose changes there are, and can see them', async () => {
  expect(await word.read(document(THEIRS))).toMatch(/by Ann; options \{"view":"changes"\}[^]*Cap: \$10,000 per claim$/);
  expect(await changes(document(THEIRS))).toBe('Cap: $[-Ann: 1,000,000-][+Ann: 10,000 per claim+]');
});

test("an edit inside another author's insertion is ours, even if no tracking was asked for", async () => {
  const bytes = await edit(document(THEIRS), '10,000 per', '50,000 per');
  expect(await changes(bytes)).toContain('[+Ann: [-Deskhand: 10,000-]+][+Deskhand: 50,000+][+Ann:  per claim+]');
  const ids = xmlOf(bytes).match(/w:id="\d+"/g);
  expect(new Set(ids).size).toBe(ids.length);
});

test.for([
  ['big dog', 'small dog', 'A [-Deskhand: big-][+Deskhand: small+] dog.\n\nNext.'],
  ['dog', 'dogs', 'A big [-Deskhand: dog-][+Deskhand: dogs+].\n\nNext.'],
  ['A big dog.\n\n', '', '[-Deskhand: A big dog.-]\n\nNext.'],
  ['dog.', 'dog.\n\nMore.', 'A big dog.\n\n[+Deskhand: More.+]\n\nNext.'],
  ['A big', 'One.\n\nA big', '[+Deskhand: One.+]\n\nA big dog.\n\nNext.'],
])('a tracked change from %j to %j', async ([oldText, newText, expected]) => {
  const bytes = await edit(document(p('A big dog.') + p('Next.')), oldText, newText, TRACKED);
  expect(await changes(bytes)).toBe(expected);
  expect(xmlOf(bytes)).not.toMatch(/[\ufdd0-\ufdef]|<w:r><\/w:r>/);
});

test('Markdown marks in an edit become formatting, unless they are mere text', async () => {
  const bytes = await edit(document(p('The end.')), 'end.', '**end**.\n\n## Law\nOf *Ohio*:\n- one');
  expect((await word.passages(bytes)).map(({ text }) => text)).toEqual(['The end.', 'Law', 'Of Ohio:', 'one']);
  expect(await word.body(bytes)).toBe('The **end**.\n\n## Law\n\nOf *Ohio*:\n\n- one');
  for (const [newText, options] of [['- 2*3*4'], ['# 1'], ['**x**', { asText: true }]]) {
    expect((await word.passages(await edit(document(p('a b')), 'b', newText, options)))[0].text).toBe(`a ${newText}`);
  }
});

test('hidden text is marked, and can be copied into an edit', async () => {
  const bytes = document(p(r('Pay ') + r('never', '<w:vanish/>')));
  expect(await word.body(bytes)).toBe('Pay [Hidden: never]');
  expect(await word.body(await edit(bytes, 'Pay [Hidden: never]', 'Pay'))).toBe('Pay');
});

test('a comment, a row and an ending are added', async () => {
  const row = (...cells) => `<w:tr>${cells.map((text) => `<w:tc>${p(text)}</w:tc>`).join('')}</w:tr>`;
  let bytes = document(`<w:tbl>${row('Green tea', '3')}${row('Total', '3')}</w:tbl>${p('End')}`);
  await expect(edit(bytes, 'tea', undefined, { addRow: ['Jam'] })).rejects.toThrow('the table has 2');
  await expect(edit(bytes, 'End', undefined, { addRow: ['Jam'] })).rejects.toThrow('table row');
  await expect(edit(bytes, 'End', undefined, TRACKED)).rejects.toThrow('new_string is missing');
  bytes = await edit(bytes, 'tea', '', { addRow: ['Jam', 4] });
  bytes = await edit(bytes, 'tea', undefined, { comment: 'Too <dear>' });
  ({ bytes } = await word.write(bytes, '## Annex\n\n1. one', 'append', TRACKED));
  expect(await changes(bytes)).toBe(
    '| Green tea[^c1] | 3 |\n| --- | --- |\n| Jam | 4 |\n| Total | 3 |\n\nEnd\n\n## [+Deskhand: Annex+]\n\n' +
      '1. [+Deskhand: one+]\n\n[^c1]: Comment by Deskhand on "tea": Too <dear>',
  );
});

test('a typed list number gets a note, and replace_all changes each place', async () => {
  const bytes = document(p('Buy tea:') + p('More tea'));
  expect((await word.edit(bytes, { oldText: 'tea:', newText: 'tea:\n1. Green' })).message).toContain(
    'not as a Word list',
  );
  const all = await word.edit(bytes, { oldText: 'tea', newText: 'jam', replaceAll: true });
  expect(all.message).not.toContain('list');
  expect(await word.body(all.bytes)).toBe('Buy jam:\n\nMore jam');
});
