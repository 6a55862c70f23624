// Usage: node scripted-model.js CALLS.json OUTPUT.json CLIENT [ARGUMENTS…]
// Runs a real client against a model that makes the given tool calls in order, and saves the model's last request.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** It runs in a network of its own, so the port is free. */
const PORT = 8999;
const [callsFile, outputFile, client, ...args] = process.argv.slice(2);
const calls = JSON.parse(readFileSync(callsFile, 'utf8'));

function anthropicEvents({ messages, tools = [] }) {
  const done = messages.flatMap(({ content }) => content).filter(({ type }) => type === 'tool_result').length;
  const [name, input] = (tools.length > 0 && calls[done]) || [];
  const [block, delta] = name
    ? [
        { type: 'tool_use', id: `toolu_${done}`, name: `mcp__deskhand__${name}`, input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify(input) },
      ]
    : [
        { type: 'text', text: '' },
        { type: 'text_delta', text: 'Done.' },
      ];
  const usage = { input_tokens: 1, output_tokens: 1 };
  return [
    { type: 'message_start', message: { id: `msg_${done}`, type: 'message', role: 'assistant', content: [], usage } },
    { type: 'content_block_start', index: 0, content_block: block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: name ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ];
}

function openAiEvents({ input }) {
  const done = input.filter(({ type }) => type === 'function_call_output').length;
  const [name, toolArgs] = calls[done] ?? [];
  const item = name
    ? {
        type: 'function_call',
        call_id: `call_${done}`,
        namespace: 'mcp__deskhand',
        name,
        arguments: JSON.stringify(toolArgs),
      }
    : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Done.' }] };
  return [
    { type: 'response.created', response: { id: `resp_${done}` } },
    { type: 'response.output_item.done', item },
    { type: 'response.completed', response: { id: `resp_${done}` } },
  ];
}

/** A costly tokenizer: a token for each short word, digit and sign, and two for a character beyond ASCII. */
const countTokens = (text) => text.match(/ ?[A-Za-z]{1,4}|[^]/g).length + (text.match(/[^ -~]/g)?.length ?? 0);

async function answer(request, response) {
  const path = request.url.split('?')[0];
  if (request.method !== 'POST') return response.writeHead(404).end();
  const body = await json(request);
  if (path.endsWith('/count_tokens')) {
    const input_tokens = countTokens(JSON.stringify(body.messages).replaceAll('\\n', ' '));
    return response.writeHead(200, { 'Content-Type': 'application/json' }).end(JSON.stringify({ input_tokens }));
  }
  const eventsFor = { '/v1/messages': anthropicEvents, '/v1/responses': openAiEvents }[path];
  if (!eventsFor) return response.writeHead(404).end();
  if (body.input || body.tools?.length > 0) writeFileSync(outputFile, JSON.stringify(body));
  response.writeHead(200, { 'Content-Type': 'text/event-stream' });
  response.end(
    eventsFor(body)
      .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
      .join(''),
  );
}
const server = createServer((request, response) => void answer(request, response));
await once(server.listen(PORT, '127.0.0.1'), 'listening');
const [code] = await once(spawn(client, args, { stdio: ['ignore', 'inherit', 'inherit'] }), 'close');
process.exit(code ?? 1);
