import { definePlugin } from 'deskhand/plugin';
import { version } from '../package.json';
import { gitProvider } from './git';
import { diff, log, settings, status } from './tools';

export default definePlugin({
  name: 'git',
  version,
  apiVersion: '1.0',
  settings,
  provides: [gitProvider],
  tools: [status, diff, log],
});
