import { CommonSettings, defineTool, Files, Guard } from '@deskhand/api';
import * as z from 'zod';
import { Parser } from './parser/provider';

const DEFAULT_BYTES = { outline: 8000, map: 4000, symbol: 20_000 };

export const readCode = defineTool({
  name: 'read_code',
  title: 'Read code',
  description:
    "Cheaper than reading source files: a file's outline, a folder's ranked map, or one symbol's source from either.",
  effect: 'read',
  input: z.object({
    path: z.string(),
    symbol: z.string().trim().max(500).optional().describe('name or Class.method'),
    maxBytes: z.number().int().min(500).optional(),
  }),
  deps: { files: Files, guard: Guard, parser: Parser, common: CommonSettings },
  async handler({ path, symbol, maxBytes }, { files, guard, parser, common }, { signal }) {
    const target = await files.stat(path);
    const view = symbol ? 'symbol' : target.kind === 'directory' ? 'map' : 'outline';
    const budget = Math.min(maxBytes ?? DEFAULT_BYTES[view], common.maxReplyBytes);
    const reader = { files, parser: await parser(), policy: await guard.paths(), signal, budget };
    const answer = symbol
      ? await (await import('./read/symbol')).showSymbol(reader, target, symbol)
      : view === 'map'
        ? await (await import('./read/folder-map')).mapFolder(reader, target.path)
        : await (await import('./read/file-outline')).outlineFile(reader, target.path);
    return target.path.note ? `${target.path.note}\n${answer}` : answer;
  },
});
