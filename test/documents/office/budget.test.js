import { expect, test } from 'vitest';
import { startServer } from '../../support/server.js';
import { libreOffice, makeFixture, partsOf, python, rowsOf } from './support.js';

test('a formatted budget is built and changed, and LibreOffice gets the same totals', async (context) => {
  const server = await startServer();
  const path = 'budget.xlsx';
  const edit = (range, options, content) => server.ok('edit_block', { file_path: path, range, options, content });
  const content = [
    ['Item', 'Due', 'Cost'],
    ['Rent', '2025-01-01', 1200],
    ['Food', '2025-01-15', 450.5],
    ['Total', null, '=SUM(C2:C3)'],
  ];
  const formats = { 'C:C': { numberFormat: '$#,##0.00' }, '4:4': { bold: true, fill: '#FFF2CC' } };
  expect(await server.ok('write_file', { path, content, options: { dates: true, formats } })).toContain(
    'Computed by Deskhand: C4 = 1650.5',
  );
  expect(await edit('A4', { insertRows: true }, [['Gym', '2025-03-01', 40]])).toMatch(/C2:C4[^]*C5 = 1690.5/);
  expect(await edit('2:2', { deleteRows: true })).toContain('C4 = 490.5');
  expect(await edit('A:A', { columnWidth: 30, colour: 'red' })).toContain('were ignored: colour');
  const ours = await server.ok('read_file', { path });
  expect(ours).toMatch(/Computed by Deskhand.*: C4\]/);

  const script = `
s = openpyxl.load_workbook("budget.xlsx").active
result([s["B3"].is_date, s["C3"].number_format, s["C4"].font.b, s["B4"].fill.fgColor.rgb, s.column_dimensions["A"].width])`;
  expect(await python(context, server, script)).toEqual([true, '$#,##0.00', true, 'FFFFF2CC', 30]);
  await libreOffice(context, server, 'xlsx', 'opened', path);
  const theirs = await server.ok('read_file', { path: `opened/${path}` });
  expect(theirs).not.toContain('Computed by Deskhand');
  expect(rowsOf(theirs)).toEqual(rowsOf(ours));
  expect(await server.ok('write_file', { path, content: [['Tea']], mode: 'append' })).toMatch(
    /below the totals.*insertRows/,
  );
});

test('merges, charts and other sheets follow inserted rows', async (context) => {
  const server = await startServer();
  await makeFixture(context, server, 'workbook.py');
  const path = 'sales.xlsx';
  const chartRows = () => {
    const [, chart] = Object.entries(partsOf(server.bytes(path))).find(([name]) => /charts\/chart\d/.test(name));
    return chart.match(/(?<=\$)\d+/g).map(Number);
  };
  const before = chartRows();
  await server.ok('edit_block', { file_path: path, range: '1:3', options: { insertRows: true } });
  expect(chartRows()).toEqual(before.map((row) => row + 3));
  expect(await server.ok('read_file', { path })).toMatch(/Merged.*B5:E5/);
  expect(await server.ok('read_file', { path, sheet: 'Summary', options: { view: 'formulas' } })).toContain(
    "'Q1 Sales'!E11",
  );
});

test('a chain of formulas too long for the engine does not spoil the next workbook', async () => {
  const server = await startServer();
  const chain = Array.from({ length: 9000 }, (_, row) => [`=A${row + 2}+1`]);
  expect(await server.ok('write_file', { path: 'a.xlsx', content: chain })).toContain('could not be computed');
  expect(await server.ok('write_file', { path: 'b.xlsx', content: [[1, '=A1+1']] })).toContain('B1 = 2');
});

test('items appended to a list go above its total, and other rows below', async () => {
  const server = await startServer();
  const path = 'list.xlsx';
  const append = async (row, options) => {
    const content = [
      ['Rent', 10],
      ['Food', 5],
      ['Total', '=SUM(B1:B2)'],
    ];
    await server.ok('write_file', { path, content, mode: 'rewrite' });
    await server.ok('write_file', { path, content: [row], mode: 'append', options });
    return rowsOf(await server.ok('read_file', { path }))
      .slice(2)
      .join(' ');
  };
  expect(await append(['Tea', 2])).toBe('Tea,2 Total,17');
  expect(await append(['Tea', 2], { insertRows: false })).toBe('Total,15 Tea,2');
  expect(await append(['Twice', '=B3*2'])).toBe('Total,15 Twice,30');
});

test('a saved SUMIF is dropped when a cell changes that it reaches only by stretching its range', async (context) => {
  const server = await startServer();
  const content = [
    ['x', 1, '=SUMIF(A1:A3,"x",B1)'],
    ['x', 2],
    ['x', 4],
  ];
  await server.ok('write_file', { path: 'new.xlsx', content });
  await libreOffice(context, server.space, 'xlsx', 'saved', 'new.xlsx');
  const path = 'saved/new.xlsx';
  const total = async () => rowsOf(await server.ok('read_file', { path }))[0][2];
  expect(await total()).toBe(7);
  await server.ok('edit_block', { file_path: path, range: 'B3', content: [[40]] });
  expect(await total()).toBe('=SUMIF(A1:A3,"x",B1)');
});

test('a statistic of typed text or TRUE stays a formula', async () => {
  const server = await startServer();
  const formulas = ['=MIN("-100",1)', '=STDEV(TRUE,FALSE,TRUE)', '=SUMSQ("2",4)'];
  await server.ok('write_file', { path: 'a.xlsx', content: [[...formulas, '=MIN(-100,1)']] });
  expect(rowsOf(await server.ok('read_file', { path: 'a.xlsx' }))).toEqual([[...formulas, -100]]);
});

test('a criterion that the engine would misread leaves the formula, wherever it comes from', async () => {
  const server = await startServer();
  const data = [
    [0.25, 1500, '>50%', 'Q1-2024', true, '2024-01-15'],
    [0.6, 200, '>0.5', 'May', false, '2024-03-01'],
    [0.9, 3000, '=">"&"$500"', 'Nan', true, '2023-01-01'],
  ];
  const cases = [
    ['=COUNTIF(A1:A3,">50%")'],
    ['=G4+1'],
    ['=SUMIF(B1:B3,">1,000")'],
    ['=IFERROR(COUNTIF(B1:B3,"$200"),0)'],
    ['=SUMIFS(B1:B3,B1:B3,">0",A1:A3,">=60%")'],
    ['=COUNTIF(A1:A3,">12:00")'],
    ['=COUNTIF(A1:A3,"6 AM")'],
    ['=COUNTIF(F1:F3,"Jan 15, 2024")'],
    ['=COUNTIF(D1:D3,"Nan")'],
    ['=COUNTIF(A1:A3,C1)'],
    ['=COUNTIF(B1:B3,C3)'],
    ['=COUNTIF(A1:A3,Z1)'],
    ['=COUNTIF(A1:A3,C2)', 2],
    ['=SUMIF(A1:A3,">="&A2,B1:B3)', 3200],
    ['=SUMIF(D1:D3,D1,B1:B3)', 1500],
    ['=COUNTIF(D1:D3,"May")', 1],
    ['=COUNTIF(E1:E3,TRUE)+COUNTIF(E1:E3,"false")', 3],
    ['=COUNTIFS(F1:F3,">=2024-01-01",F1:F3,F2)', 1],
  ];
  const content = [...data, ...cases.map(([formula]) => [...Array(6).fill(null), formula])];
  await server.ok('write_file', { path: 'a.xlsx', content, options: { dates: true } });
  const rows = rowsOf(await server.ok('read_file', { path: 'a.xlsx' })).slice(data.length);
  expect(rows.map((row) => row[6])).toEqual(cases.map(([formula, result = formula]) => result));
});

test('rows that land below totals of any shape get advice that works', async () => {
  const server = await startServer();
  const path = 'list.xlsx';
  const items = [
    ['Item', 'Cost'],
    ['a', 1],
    ['b', 2],
  ];
  const append = async (...ending) => {
    await server.ok('write_file', { path, content: [...items, ...ending], mode: 'rewrite' });
    return server.ok('write_file', { path, content: [['c', 4]], mode: 'append' });
  };
  const total = ['Total', '=SUM(B2:B3)'];
  for (const ending of [
    [
      ['Subtotal', '=SUM(B2:B3)'],
      ['VAT', '=B4*0'],
      ['Total', '=B4+B5'],
    ],
    [total, ['Average', '=AVERAGE(B2:B3)']],
    [total, [], ['All prices in USD']],
    [[], total],
  ]) {
    const [, range] = /below the totals.* range (\S+),/.exec(await append(...ending)) ?? [];
    expect(range).toBe('Sheet1!A4');
    await server.ok('edit_block', { file_path: path, range, content: [['c', 4]], options: { insertRows: true } });
    expect(rowsOf(await server.ok('read_file', { path }))).toContainEqual(['Total', 7]);
  }
  expect(await append(['Total', '=B2+B3'])).toMatch(/below the totals in row 4.*add the new cells to the formulas/);
  for (const ending of [[['Next', '=B3+1']], [['Next', '=B3*(1+$B$2)']], [total, [], ['Other', 'Cost'], ['x', 1]]]) {
    expect(await append(...ending)).not.toContain('totals');
  }
});
