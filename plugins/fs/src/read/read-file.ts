import {
  Audit,
  CommonSettings,
  defineTool,
  ErrorCodes,
  Files,
  Formats,
  Guard,
  Host,
  HostRules,
  ReplyBudget,
  ServedTools,
  SessionViewers,
  ToolError,
} from '@deskhand/api';
import { adviceOn, hasCode, lazy } from '@deskhand/toolkit';
import * as z from 'zod';
import { describeUsage, labelsOf } from '../describe-formats';
import { listTreeModule } from '../list/list-directory';
import { settings } from '../settings';
import { readPath, withNotes } from './read-path';

const DESCRIPTION = 'Read text of any size. For a part, give line and length.';
const readUrlModule = lazy(() => import('../url/read-url'));

export const readFile = defineTool({
  name: 'read_file',
  title: 'Read file or URL',
  description: DESCRIPTION,
  listing: {
    deps: { formats: Formats },
    create({ formats }) {
      if (formats.length === 0) return { unlistedArguments: ['sheet', 'range', 'options'] };
      // Getters, since each call asks for the listing too.
      return {
        get description() {
          return `${DESCRIPTION} Also reads ${labelsOf(formats)}, where offset and length count pages or rows.`;
        },
        get argumentDescriptions() {
          return describeUsage('options', formats, 'read');
        },
      };
    },
  },
  effect: 'fetch',
  input: z.object({
    path: z.string(),
    isUrl: z.boolean().default(false),
    // Some clients fill in a 0 for every number.
    line: z.int().min(0).optional().describe('First line, 1-based as in search results'),
    offset: z.int().default(0).describe('0-based; -N reads the last N'),
    length: z.int().min(0).optional(),
    lineNumbers: z.boolean().optional(),
    column: z.int().min(0).optional().describe('Characters to skip, to continue a cut line'),
    encoding: z.string().optional().describe('Default: detected'),
    sheet: z.string().optional(),
    range: z.string().optional().describe('As in Sheet1!A1:C10'),
    options: z.looseObject({ view: z.string().optional(), images: z.boolean().optional() }).optional(),
  }),
  aliases: { limit: 'length' },
  deps: {
    files: Files,
    formats: Formats,
    tools: ServedTools,
    guard: Guard,
    hostRules: HostRules,
    viewers: SessionViewers,
    common: CommonSettings,
    budget: ReplyBudget,
    audit: Audit,
    host: Host,
    settings,
  },
  async handler({ path, isUrl, length, line, offset, ...rest }, deps, call) {
    if (line && offset !== 0 && offset !== line - 1) throw new ToolError('Give either line or offset, not both.');
    const place = line ? { line, offset: line - 1 } : { offset };
    const request = { ...rest, ...place, length: length ?? deps.common.fileReadLineLimit };
    if (isUrl) {
      if (!deps.settings.allowUrls) {
        deps.audit.refusal(path, 'fs.allowUrls');
        const advice = adviceOn(deps.host, 'fs.allowUrls', 'The user can turn on fs.allowUrls and restart the client.');
        const message = `URL not allowed: ${path}\nRule: fs.allowUrls is off. ${advice}`;
        throw new ToolError(message, { code: ErrorCodes.REFUSED });
      }
      const { readUrl } = await readUrlModule();
      const { hostRules: rules, audit, host, viewers } = deps;
      const hosts = { privateHosts: deps.settings.allowedPrivateHosts, rules, audit, host, viewers };
      const reading = await readUrl(deps, path, { ...request, maxBytes: deps.common.maxReplyBytes }, hosts, call);
      const ignored = line || rest.lineNumbers ? 'Text from a URL is not counted in lines' : undefined;
      return { content: withNotes(reading, [ignored]).content };
    }
    try {
      return await deps.budget.fit(async (maxBytes) => ({
        content: (await readPath(deps, path, { ...request, maxBytes }, call)).content,
      }));
    } catch (error) {
      if (/^https?:\/\//i.test(path)) throw new ToolError(`${path} is not a file. To fetch it, pass isUrl: true.`);
      if (!hasCode(error, 'EISDIR')) throw error;
      const { listTree } = await listTreeModule();
      const listing = await listTree(deps, { path, depth: 1, offset: 0, includeIgnored: false }, call.signal);
      return `This is a directory, not a file. Its entries follow; list_directory shows more.\n\n${listing}`;
    }
  },
});
