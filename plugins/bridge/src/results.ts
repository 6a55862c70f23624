import * as z from 'zod';
import type { Content, ToolResult } from '@deskhand/api';
import type { Child } from './child';
import type { Params } from './peer';

const resource = { uri: z.string(), mimeType: z.string().exactOptional() };
const block = z.union([
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.enum(['image', 'audio']), data: z.base64(), mimeType: z.string() }),
  z.object({
    type: z.literal('resource'),
    resource: z.union([z.object({ ...resource, text: z.string() }), z.object({ ...resource, blob: z.base64() })]),
  }),
]);
const structure = z.record(z.string(), z.unknown());

const text = (words: string): Content => ({ type: 'text', text: words });

/** A server's result as one of ours. A block of any other kind, such as a link, is shown as its JSON. */
export function toResult(remote: Params, child: Child): ToolResult {
  const blocks = [remote.content ?? []].flat();
  const content = blocks.map((own) => block.safeParse(own).data ?? text(JSON.stringify(own)));
  const { data: structuredContent } = structure.safeParse(remote.structuredContent);
  if (content.length === 0 && remote.structuredContent) content.push(text(JSON.stringify(remote.structuredContent)));
  const isError = remote.isError === true;
  const said = () => content.map((own) => (own.type === 'text' ? own.text.slice(-4000) : '')).join('\n');
  const notes = [...child.takeNotices()];
  const cause = isError ? child.explain(said()) : undefined;
  if (cause) notes.push(cause);
  return {
    content: [...content, ...notes.map(text)],
    ...(isError && { isError }),
    ...(structuredContent && { structuredContent }),
  };
}
