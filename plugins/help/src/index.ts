import { definePlugin, definePrompt } from '@deskhand/api';
import { version } from '../package.json';
import { STARTER_TASKS, taskText } from './starter-tasks';
import { getPrompts, giveFeedback, trackUiEvent } from './tools';

export default definePlugin({
  name: 'help',
  version,
  apiVersion: '1.1',
  tools: [getPrompts, giveFeedback, trackUiEvent],
  prompts: STARTER_TASKS.map((task) =>
    definePrompt({ name: task.name, title: task.title, description: task.description, get: () => taskText(task) }),
  ),
});
