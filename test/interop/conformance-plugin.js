// The tools, resources and prompts that the MCP conformance suite expects, on the public API alone.
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import {
  Client,
  contribute,
  definePlugin,
  definePrompt,
  defineResources,
  defineTool,
  ToolError,
  ToolSources,
} from '../../dist/plugin.js';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';
const SILENCE = 'UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA=';
const text = (words) => ({ type: 'text', text: words });
const image = { type: 'image', data: PIXEL, mimeType: 'image/png' };
const embedded = (uri) => ({ type: 'resource', resource: { uri, mimeType: 'text/plain', text: 'Embedded.' } });

const tool = (name, handler, input = {}) =>
  defineTool({ name, title: name, description: name, effect: 'read', input: z.object(input), handler });
const stepping = (name, report) =>
  tool(name, async (_args, _deps, call) => {
    for (const step of [0, 50, 100]) await sleep(50, report(call, step));
    return 'Done.';
  });
const asking = (name, properties, input) =>
  tool(
    name,
    async ({ message = 'Please answer.' }, _deps, call) =>
      JSON.stringify(await call.ask(message, { type: 'object', properties })),
    input,
  );

/** The suite looks for each question under a key of its choice, and Deskhand names a question after its first field. */
const askingInTurn = (name, keys, reply = 'Answered.') =>
  tool(name, async (_args, _deps, call) => {
    for (const key of keys) await call.ask(`${key}?`, { type: 'object', properties: { [key]: { type: 'string' } } });
    return reply;
  });
const listeners = new Set();

const options = ['option1', 'option2', 'option3'];
const titled = options.map((value) => ({ const: value, title: value }));
const RESOURCES = [
  { uri: 'test://static-text', mimeType: 'text/plain', text: 'Static text.' },
  { uri: 'test://static-binary', mimeType: 'image/png', blob: PIXEL },
];
const prompt = (name, get, names = []) =>
  definePrompt({ name, description: name, arguments: names.map((own) => ({ name: own, required: true })), get });

export default definePlugin({
  name: 'conformance',
  version: '1.0.0',
  apiVersion: '1.1',
  provides: [
    contribute(ToolSources, {
      create: () => ({ tools: async () => [], onChange: (listener) => void listeners.add(listener) }),
    }),
  ],
  tools: [
    tool('test_simple_text', () => 'This is a simple text response for testing.'),
    tool('test_image_content', () => ({ content: [image] })),
    tool('test_audio_content', () => ({ content: [{ type: 'audio', data: SILENCE, mimeType: 'audio/wav' }] })),
    tool('test_embedded_resource', () => ({ content: [embedded('test://embedded-resource')] })),
    tool('test_multiple_content_types', () => ({ content: [text('Mixed:'), image, embedded('test://mixed')] })),
    tool('test_error_handling', () => Promise.reject(new ToolError('Failed on purpose.'))),
    stepping('test_tool_with_logging', (call, step) => call.log('info', `At ${step}`)),
    stepping('test_tool_with_progress', (call, step) => call.progress(step, { total: 100 })),
    asking('test_elicitation', { username: { type: 'string' }, email: { type: 'string' } }, { message: z.string() }),
    asking('test_elicitation_sep1034_defaults', {
      name: { type: 'string', default: 'John Doe' },
      age: { type: 'integer', default: 30 },
      score: { type: 'number', default: 95.5 },
      status: { type: 'string', enum: ['active', 'inactive', 'pending'], default: 'active' },
      verified: { type: 'boolean', default: true },
    }),
    asking('test_elicitation_sep1330_enums', {
      untitledSingle: { type: 'string', enum: options },
      titledSingle: { type: 'string', oneOf: titled },
      legacyEnum: { type: 'string', enum: options, enumNames: options },
      untitledMulti: { type: 'array', items: { type: 'string', enum: options } },
      titledMulti: { type: 'array', items: { anyOf: titled } },
    }),
    askingInTurn('test_input_required_result_elicitation', ['user_name'], 'Hello, Alice!'),
    askingInTurn('test_input_required_result_request_state', ['confirm'], 'state-ok'),
    askingInTurn('test_input_required_result_multi_round', ['step1', 'step2']),
    askingInTurn('test_input_required_result_tampered_state', ['confirm']),
    askingInTurn('test_input_required_result_capabilities', ['confirm']),
    askingInTurn('test_streaming_elicitation', ['confirm']),
    stepping('test_logging_tool', (call, step) => call.log('info', `At ${step}`)),
    {
      ...tool('test_input_required_result_list_roots', async (_args, { client }) => `Roots: ${await client.roots()}`),
      deps: { client: Client },
    },
    tool('test_trigger_tool_change', () => {
      for (const listener of listeners) listener();
      return 'Changed.';
    }),
  ],
  resources: [
    defineResources({
      list: () => RESOURCES.map(({ uri, mimeType }) => ({ uri, mimeType, name: uri, description: uri })),
      read: (uri) => RESOURCES.find((resource) => resource.uri === uri),
    }),
    defineResources({
      template: { uriTemplate: 'test://template/{id}/data', name: 'template' },
      list: () => [],
      read(uri) {
        const id = /^test:\/\/template\/(.+)\/data$/.exec(uri)?.[1];
        return id && { uri, mimeType: 'application/json', text: JSON.stringify({ id }) };
      },
    }),
  ],
  prompts: [
    prompt('test_simple_prompt', () => 'A simple prompt.'),
    prompt('test_prompt_with_arguments', ({ arg1, arg2 }) => `${arg1} and ${arg2}`, ['arg1', 'arg2']),
    prompt('test_prompt_with_embedded_resource', ({ resourceUri }) => [embedded(resourceUri), text('Read it.')], [
      'resourceUri',
    ]),
    prompt('test_prompt_with_image', () => [image, text('Look at it.')]),
  ],
});
