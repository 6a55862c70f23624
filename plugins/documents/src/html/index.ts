import { isUtf8 } from 'node:buffer';
import { asBuffer } from '../bytes';
import { pagedReading } from '../line-page';
import { chosenView } from '../options';
import type { WorkerContext, WorkerHandler } from '../worker/protocol';
import { htmlToMarkdown, htmlToText } from './convert';

/** How far into a page a browser looks for its encoding. */
const CHARSET_BYTES = 1024;

/** Valid UTF-8 outranks the page's own statement, which is often left as it was when a page is saved anew. */
function decodePage(bytes: Uint8Array, given: string | undefined, { decode }: WorkerContext): Promise<string> {
  if (given || isUtf8(bytes)) return decode(bytes, given);
  const start = asBuffer(bytes).toString('latin1', 0, CHARSET_BYTES);
  const stated = /<meta\s[^>]*charset=["']?(?!utf)([\w-]+)/i.exec(start)?.[1];
  // As on the web, where iso-8859-1 stands for windows-1252.
  const decodeAsStated = async () => decode(bytes, stated && new TextDecoder(stated).encoding);
  return decodeAsStated().catch(() => decode(bytes));
}

export const html: WorkerHandler = {
  async read(bytes, request, context) {
    if (chosenView(request.options, ['markdown', 'raw']) !== 'markdown') return undefined;
    const base = /^https?:/.test(context.absolutePath) ? context.absolutePath : undefined;
    return pagedReading(
      'HTML, as Markdown',
      htmlToMarkdown(await decodePage(bytes, request.encoding, context), base),
      request,
    );
  },

  passages: async (bytes, context) => [
    { location: 'Text', text: htmlToText(await decodePage(bytes, undefined, context)) },
  ],
};
