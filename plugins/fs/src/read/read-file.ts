import { CommonSettings, defineTool, errorCode, Files, Formats, Guard, HostRules, ToolError } from '@deskhand/api';
import * as z from 'zod';
import { settings } from '../settings';
import { readPath } from './read-path';

export const readFile = defineTool({
  name: 'read_file',
  title: 'Read file or URL',
  description:
    'Read text of any size, an image, PDF, .docx or .xlsx. offset and length count lines, PDF pages or sheet rows.',
  effect: 'fetch',
  input: z.object({
    path: z.string(),
    isUrl: z.boolean().default(false),
    offset: z.int().default(0).describe('0-based; -N reads the last N'),
    length: z.int().min(0).optional(),
    column: z.int().min(0).optional().describe('Characters to skip, to continue a cut line'),
    encoding: z.string().optional().describe('Default: detected'),
    sheet: z.string().optional(),
    range: z.string().optional().describe('As in Sheet1!A1:C10'),
    options: z
      .looseObject({
        view: z.string().optional().describe('docx: markdown or xml; xlsx: values or formulas'),
        images: z.boolean().optional().describe('PDF: include images'),
      })
      .optional(),
  }),
  aliases: { limit: 'length' },
  deps: { files: Files, formats: Formats, guard: Guard, hostRules: HostRules, common: CommonSettings, settings },
  async handler({ path, isUrl, length, ...rest }, deps, call) {
    const request = { ...rest, length: length ?? deps.common.fileReadLineLimit, maxBytes: deps.common.maxReplyBytes };
    if (isUrl) {
      if (!deps.settings.allowUrls) {
        const message = `URL not allowed: ${path}\nRule: fs.allowUrls is off. The user can turn it on and restart the client.`;
        throw new ToolError(message, { code: 'REFUSED' });
      }
      const { readUrl } = await import('../url/read-url');
      const hosts = { privateHosts: deps.settings.allowedPrivateHosts, rules: deps.hostRules };
      return { content: (await readUrl(deps, path, request, hosts, call)).content };
    }
    try {
      return { content: (await readPath(deps, path, request, call)).content };
    } catch (error) {
      if (/^https?:\/\//i.test(path)) throw new ToolError(`${path} is not a file. To fetch it, pass isUrl: true.`);
      if (errorCode(error) !== 'EISDIR') throw error;
      const { listTree } = await import('../list/list-tree');
      const listing = await listTree(deps, { path, depth: 1, offset: 0, includeIgnored: false }, call.signal);
      return `This is a directory, not a file. Its entries follow; list_directory shows more.\n\n${listing}`;
    }
  },
});
