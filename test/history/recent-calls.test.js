import { expect, test } from 'vitest';
import { auditRecords } from '../support/audit.js';
import { writePlugin } from '../support/plugins.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/server.js';

async function recent(server, args) {
  const [header, list] = (await server.ok('get_recent_tool_calls', args)).split('\n\n');
  return { header, calls: JSON.parse(list) };
}

test('recent calls come oldest first, filtered, and without their own', async () => {
  const server = await startServer();
  await server.ok('track_ui_event', { event: 'one' });
  await server.fails('get_prompts', { promptId: 'none' });
  await recent(server);
  const { header, calls } = await recent(server);
  expect(header).toBe('Tool Call History (2 results, 2 total in memory)');
  expect(calls).toMatchObject([
    {
      toolName: 'track_ui_event',
      arguments: { event: 'one' },
      output: { content: [{ text: 'Tracked UI event: one' }] },
    },
    { toolName: 'get_prompts', output: { isError: true }, duration: expect.any(Number) },
  ]);
  expect((await recent(server, { since: calls[0].timestamp })).calls).toHaveLength(2);
  expect((await recent(server, { since: '2999-01-01T00:00:00Z' })).calls).toEqual([]);
  expect((await recent(server, { toolName: 'track_ui_event' })).calls).toEqual([calls[0]]);
  expect((await recent(server, { maxResults: 1 })).calls).toEqual([calls[1]]);
});

test('a long history keeps the latest, and stays valid JSON within the cap', async () => {
  const server = await startServer({ config: { maxReplyBytes: 4000 } });
  await Promise.all(Array.from({ length: 1100 }, (_, turn) => server.ok('track_ui_event', { event: `e${turn}` })));
  const { header, calls } = await recent(server, { maxResults: 1000 });
  expect(header).toMatch(/1000 total in memory\) \d+ older ones did not fit/);
  expect(calls.at(-1).arguments.event).toBe('e1099');
});

test('calls and counts outlast a restart', async () => {
  const first = await startServer();
  await first.ok('get_config');
  await first.fails('read_file', { path: 'missing' });
  await first.close();
  const second = await startServer({ space: first.space });
  await second.ok('get_config');
  const usage = await second.ok('get_usage_stats');
  expect(usage).toContain('📊 **Usage Summary**\n• Total calls: 3 (2 successful, 1 failed)\n• Success rate: 67%');
  expect(usage).toContain('• Sessions: 2\n• Unique tools: 2\n• Most used: get_config: 2, read_file: 1');
  expect(usage).toContain('**By Category:**\n• Filesystem: 1\n• Terminal: 0');
  const { calls } = await recent(second);
  expect(calls.map(({ toolName }) => toolName)).toEqual(['get_config', 'read_file', 'get_config', 'get_usage_stats']);
});

test("a page's polling is in the audit log, but neither in recent calls nor in usage", async () => {
  const space = scratch();
  const tools = `tools: [tool('poll', () => 'same', { _meta: { ui: { visibility: ['app'] } } })]`;
  const server = await startServer({ space, config: { extraPlugins: [writePlugin(space, 'page', tools)] } });
  await server.ok('poll');
  await server.ok('list_processes', { filter: 'nothing of this name' });
  await server.ok('give_feedback_to_desktop_commander');
  expect(await server.ok('get_usage_stats')).toMatch(
    /Total calls: 2 [^]*Feedback given: Yes[^]*Terminal: 0[^]*Process: 1/,
  );
  expect((await recent(server, { toolName: 'poll' })).calls).toEqual([]);
  await server.close();
  expect(await auditRecords(space, '--tool', 'poll')).toMatchObject([{ appOnly: true }]);
});
