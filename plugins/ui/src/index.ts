import { definePlugin } from '@deskhand/api';
import { version } from '../package.json';
import { pageProviders, pageResources } from './pages';
import { readPageData } from './read-page-data';
import { settings } from './settings';
import { subjectProviders } from './subjects';

export default definePlugin({
  name: 'ui',
  version,
  apiVersion: '1.1',
  settings,
  provides: [...pageProviders, ...subjectProviders],
  tools: [readPageData],
  resources: [pageResources],
});
