import { definePlugin } from '@deskhand/api';
import { version } from '../package.json';
import { getConfig } from './get-config';
import { setConfigValue } from './set-config-value';

export default definePlugin({ name: 'config', version, apiVersion: '1.1', tools: [getConfig, setConfigValue] });
