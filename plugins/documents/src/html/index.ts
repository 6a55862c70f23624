import { pagedReading } from '../line-page';
import { chosenView } from '../options';
import type { WorkerHandler } from '../worker/protocol';
import { htmlToMarkdown, htmlToText } from './convert';

export const html: WorkerHandler = {
  async read(bytes, request, context) {
    if (chosenView(request.options, ['markdown', 'raw']) !== 'markdown') return undefined;
    const base = /^https?:/.test(context.absolutePath) ? context.absolutePath : undefined;
    return pagedReading(
      'HTML, as Markdown',
      htmlToMarkdown(await context.decode(bytes, request.encoding), base),
      request,
    );
  },

  passages: async (bytes, context) => [{ location: 'Text', text: htmlToText(await context.decode(bytes)) }],
};
