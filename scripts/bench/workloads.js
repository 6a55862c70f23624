import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { pidIn } from '../lib/rpc-client.js';
import { logLine } from './fixtures.js';

export const CALLS_A_ROUND = 100;
const TURNS_A_ROUND = 20;
const POLL_MS = 5;

export async function startUp(launch, samples) {
  const started = performance.now();
  const client = launch();
  const listed = await client.open();
  samples.add('start', performance.now() - started);
  samples.add('rss', client.megabytes('VmRSS'));
  if (listed.tools) samples.add('list', Buffer.byteLength(JSON.stringify(listed)) / 1000);
  await client.close();
}

/** As a client of protocol 2026-07-28 opens: with no handshake, and the version in each request. */
export async function startUpStateless(launch, samples) {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const started = performance.now();
  const client = launch();
  try {
    await client.request('server/discover', { _meta });
    assert.ok((await client.request('tools/list', { _meta })).tools.length > 0);
    samples.add('start-new', performance.now() - started);
  } finally {
    await client.close();
  }
}

/** The reference filesystem server has its own names for the two tools that it shares. */
export async function referenceCalls(client, samples, { small: { path, text } }) {
  writeFileSync(path, text);
  for (let turn = 0; turn < CALLS_A_ROUND; turn++) {
    await samples.time('read', () => client.call('read_text_file', { path }, text.trimEnd()));
  }
  for (let turn = 0; turn < CALLS_A_ROUND; turn++) {
    const content = text.replace('item 100', `mark ${turn}.`);
    await samples.time('write', () => client.call('write_file', { path, content }, 'Successfully wrote'));
    assert.equal(readFileSync(path, 'utf8'), content);
  }
}

export async function smallCalls(client, samples, { small: { path, text } }) {
  const repeat = async (row, work, verify, count = CALLS_A_ROUND) => {
    for (let turn = 0; turn < count; turn++) {
      await samples.time(row, () => work(turn));
      verify?.(turn);
    }
  };
  const withMark = (turn) => text.replace('item 100', `mark ${turn}.`);

  writeFileSync(path, text);
  await repeat('read', () => client.call('read_file', { path }, text.trimEnd()));
  // A save of source code is parsed too, so the same text also goes under a name that is not.
  for (const suffix of ['', '.txt']) {
    const file = path + suffix;
    const holdsMark = (turn) => assert.equal(readFileSync(file, 'utf8'), withMark(turn));
    writeFileSync(file, withMark(-1));
    const edit = (turn) => ({ file_path: file, old_string: `mark ${turn - 1}.`, new_string: `mark ${turn}.` });
    await repeat(`edit${suffix}`, (turn) => client.call('edit_block', edit(turn), `mark ${turn}.`), holdsMark);
    const write = (turn) => ({ path: file, content: withMark(turn), mode: 'rewrite' });
    await repeat(`write${suffix}`, (turn) => client.call('write_file', write(turn), 'Successfully wrote'), holdsMark);
  }
  const echo = (turn) => ({ command: `echo n${turn}`, shell: '/bin/sh', timeout_ms: 5000 });
  await repeat('echo', (turn) => client.call('start_process', echo(turn), `output:\nn${turn}\n`));

  const pid = pidIn(await client.call('start_process', { command: 'python3 -i', timeout_ms: 10_000 }, 'waiting'));
  const sum = (turn) => client.call('interact_with_process', { pid, input: `${turn} + 7000` }, `\n${turn + 7000}\n`);
  await repeat('turn', sum, undefined, TURNS_A_ROUND);
  await client.call('force_terminate', { pid });
}

/** What a server loads lazily is paid for here, in a row of its own, and not by whichever large job comes first. */
async function firstUses(client, { path }) {
  await client.call('read_file', { path }, '[Reading 200 lines');
  await client.call('edit_block', { file_path: path, old_string: 'not in the file', new_string: '' }, 'not found');
  await searchToEnd(client, { path, needle: 'value199', hits: 1 });
  await client.call('start_process', { command: 'echo first', shell: '/bin/sh', timeout_ms: 5000 }, 'output:\nfirst');
}

export async function largeWork(client, samples, { small, log, tree, module, flood }) {
  writeFileSync(small.path, small.text);
  await samples.time('first', () => firstUses(client, small));
  const page = (offset) =>
    client.call('read_file', { path: log.path, offset, length: 100 }, `\n\n${logLine(offset)}\n`);
  await samples.time('far', () => page(log.target));
  await samples.time('near', () => page(log.target + 5000));
  await samples.time('search', () => searchToEnd(client, tree));
  const miss = { file_path: module.path, old_string: module.nearMiss, new_string: 'x' };
  await samples.time('miss', () => client.call('edit_block', miss, 'found a similar text'));
  await samples.time('flood', () => floodToEnd(client, flood));
  samples.add('peak', client.megabytes('VmHWM'));
}

async function searchToEnd(client, { path, needle, hits }) {
  const search = { path, pattern: needle, searchType: 'content', contextLines: 0 };
  let text = await client.call('start_search', search, 'Started content search');
  const sessionId = /search_\d+_\d+/.exec(text)?.[0];
  const rows = new Set();
  for (;;) {
    for (const row of text.match(/^📄 .*/gm) ?? []) rows.add(row);
    const completed = text.includes('Status: COMPLETED');
    if (completed && !/more results/i.test(text)) break;
    if (!completed) await sleep(POLL_MS);
    text = await client.call('get_more_search_results', { sessionId, offset: rows.size, length: hits }, 'Status:');
  }
  assert.equal(rows.size, hits);
}

export async function floodToEnd(client, { command, last }) {
  let text = await client.call('start_process', { command, shell: '/bin/sh', timeout_ms: 600_000 });
  const pid = pidIn(text);
  while (!text.includes(last)) {
    text = await client.call('read_process_output', { pid, offset: -2 }, '[Reading');
    if (!text.includes(last)) await sleep(POLL_MS);
  }
}
