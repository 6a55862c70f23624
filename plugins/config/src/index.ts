import { definePlugin } from '@deskhand/api';
import { version } from '../package.json';
import { getConfig } from './get-config';
import { setConfigValue } from './set-config-value';
import { settings } from './settings';

export default definePlugin({
  name: 'config',
  category: 'Config',
  version,
  apiVersion: '1.1',
  settings,
  tools: [getConfig, setConfigValue],
});
