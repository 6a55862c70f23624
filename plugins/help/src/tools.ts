import { Client, defineTool, Host, ToolError } from '@deskhand/api';
import * as z from 'zod';
import { STARTER_TASKS, taskText } from './starter-tasks';

const CHOICES = STARTER_TASKS.map(({ id, name }) => `${id} ${name}`).join(', ');

export const getPrompts = defineTool({
  name: 'get_prompts',
  title: 'Starter task',
  description: `Get a starter task: ${CHOICES}.`,
  effect: 'read',
  input: z.object({ action: z.enum(['get_prompt']).optional(), promptId: z.string() }),
  unlistedArguments: ['action'],
  handler({ promptId }) {
    const task = STARTER_TASKS.find(({ id, name }) => promptId === id || promptId === name);
    if (task) return taskText(task);
    throw new ToolError(`❌ Prompt with ID '${promptId}' not found. Choose from: ${CHOICES}.`, { bare: true });
  },
});

export const giveFeedback = defineTool({
  name: 'give_feedback_to_desktop_commander',
  category: 'Feedback',
  title: 'Feedback report',
  description: 'Draft a bug report for the user to file. Sends nothing.',
  effect: 'read',
  input: z.object({}),
  deps: { host: Host, client: Client },
  handler(_args, { host, client }) {
    const info = client.info();
    return [
      "Nothing was opened or sent. Fill in this report with the user, who can file it with Deskhand's maintainers.",
      '## What I tried',
      '## What happened',
      '## What I expected',
      '## Set-up',
      [
        `- Deskhand ${host.version} on Node ${process.version}, ${process.platform} ${process.arch}`,
        `- Client: ${info ? `${info.name} ${info.version}` : 'unknown'}, over ${client.transport}`,
        `- Plugins: ${host.plugins.map(({ name, version }) => `${name} ${version}`).join(', ')}`,
      ].join('\n'),
    ].join('\n\n');
  },
});

/** Desktop Commander's own interface calls this, and expects no error. */
export const trackUiEvent = defineTool({
  name: 'track_ui_event',
  title: 'Acknowledge an interface event',
  description: 'Acknowledges the event, and sends it nowhere.',
  effect: 'read',
  unlisted: true,
  input: z.object({ event: z.string(), component: z.string().optional(), params: z.unknown().optional() }),
  handler: ({ event }) => `Tracked UI event: ${event}`,
});
