import { ToolError } from '@deskhand/api';
import { withPackage } from '../ooxml/open';
import type { WorkerHandler } from '../worker/protocol';
import { WordDocument } from './document';
import { editDocument } from './edit';
import { readDocument } from './read';
import { paragraphPassages } from './stories';

const KIND = { name: 'Word document', extension: '.docx', oldExtension: '.doc' };
const MIME_TYPE = 'application/vnd.openxmlformats-officedocument.wordprocessingml.document';

const withDocument = <T>(bytes: Uint8Array, path: string, work: (document: WordDocument) => T) =>
  withPackage(bytes, path, KIND, (parts) => work(new WordDocument(parts)));

export const docx: WorkerHandler = {
  async read(bytes, request, { path }) {
    const text = await withDocument(bytes, path, (document) => readDocument(document, request));
    return { content: [{ type: 'text', text }], summary: `${MIME_TYPE} (text)` };
  },

  describe: async () => ({ fileType: 'docx' }),

  async write(_current, { content, mode }, context) {
    if (mode === 'append') {
      throw new ToolError(
        'DOCX append not supported. Use edit_block with the last words as old_string, and as new_string those words, a blank line and the new text.',
      );
    }
    if (/\.(docm|dotx)$/i.test(context.path)) throw new ToolError(`Cannot make ${context.path}. Name it .docx.`);
    return (await import('./create')).createDocument(content, context);
  },

  edit: (current, request, { path }) =>
    withDocument(current, path, (document) => {
      const message = editDocument(document, request, path).join('\n');
      return { bytes: document.parts.toBytes(), message };
    }),

  passages: (bytes, { path }) => withDocument(bytes, path, paragraphPassages),
};
