import type { Format } from '@deskhand/api';
import { MB } from './bytes';
import { imageType, MAX_IMAGE_BYTES } from './image/signature';
import { isPdf, MAX_PDF_BYTES } from './pdf/signature';
import type { WorkerHandler } from './worker/protocol';

export interface WorkerFormat extends Omit<Format, 'load'> {
  /** It has no text, so a search need not read its files. */
  readonly textless?: boolean;
  load(): Promise<WorkerHandler>;
}

const MAX_OFFICE_BYTES = 100 * MB;

/** The formats that are parsed in the worker. Only the worker calls `load`; the server's thread gets a stand-in. */
export const WORKER_FORMATS: readonly WorkerFormat[] = [
  {
    name: 'pdf',
    label: 'PDF',
    usage: { write: 'Markdown' },
    extensions: ['.pdf'],
    recognises: isPdf,
    maxBytes: MAX_PDF_BYTES,
    load: async () => (await import('./pdf')).pdf,
  },
  {
    name: 'image',
    label: 'images',
    usage: { write: 'base64' },
    extensions: ['.png', '.jpg', '.jpeg', '.gif', '.webp'],
    recognises: (head) => imageType(head) !== undefined,
    textless: true,
    maxBytes: MAX_IMAGE_BYTES,
    load: async () => (await import('./image')).image,
  },
  {
    name: 'xlsx',
    label: '.xlsx',
    usage: { write: 'JSON rows, [[…]] or {"Sheet":[[…]]}', edit: 'range (Sheet1!A1:C10) and content (JSON rows)' },
    extensions: ['.xlsx', '.xlsm', '.xls'],
    maxBytes: MAX_OFFICE_BYTES,
    load: async () => (await import('./xlsx')).xlsx,
  },
  {
    name: 'docx',
    label: '.docx',
    usage: { write: 'Markdown' },
    extensions: ['.docx'],
    maxBytes: MAX_OFFICE_BYTES,
    load: async () => (await import('./docx')).docx,
  },
];
