import { definePlugin } from '@deskhand/api';
import { version } from '../package.json';
import { applyEdits, editBlock } from './tools';

export default definePlugin({ name: 'edit', version, apiVersion: '1.1', tools: [editBlock, applyEdits] });
