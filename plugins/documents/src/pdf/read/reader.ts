import { clipBytes, errorMessage } from '@deskhand/api';
import type { Content, FormatContext, FormatReading, FormatReadRequest, Passage } from '@deskhand/api';
import { REPLY_LIMITS } from '../../image/fit';
import { imageContent } from '../../image/fit-file';
import { isTruncated } from '../signature';
import { noticingDamage, withPdf, type Pdf } from './open';
import { pageText } from './page-text';

const NO_TEXT = '[This page has no text. If it is a scan, read it with options {"images": true} to see it.]';
const DAMAGED = '[This page is damaged, so some of its text may be missing.]';
const TRUNCATED = '[The end of this file is missing, so pages or text may be too.]\n';

interface PageReading {
  readonly text: string;
  readonly images: readonly Content[];
  readonly imageBytes: number;
}

const textBlock = (text: string): Content => ({ type: 'text', text });

export function read(bytes: Uint8Array, request: FormatReadRequest, { path }: FormatContext): Promise<FormatReading> {
  const warning = isTruncated(bytes) ? TRUNCATED : '';
  return withPdf(bytes, path, async (pdf) => ({
    content: [textBlock(`PDF file: ${path} (${pdf.numPages} pages) \n${warning}`), ...(await readPages(pdf, request))],
    summary: `PDF file with ${pdf.numPages} pages`,
  }));
}

export function describe(bytes: Uint8Array, { path }: FormatContext): Promise<Record<string, string>> {
  return withPdf(bytes, path, ({ numPages }) => ({ fileType: 'binary', isPdf: 'true', totalPages: String(numPages) }));
}

export function passages(bytes: Uint8Array, { path }: FormatContext): Promise<Passage[]> {
  return withPdf(bytes, path, async (pdf) => {
    const found: Passage[] = [];
    for (let number = 1; number <= pdf.numPages; number++) {
      found.push({ location: `Page${number}`, text: await pageText(await pdf.getPage(number)) });
    }
    return found;
  });
}

/** Whole pages while they fit; only a first page that is too long by itself is cut. */
async function readPages(pdf: Pdf, { offset, length, maxBytes, options }: FormatReadRequest): Promise<Content[]> {
  const first = offset < 0 ? Math.max(0, pdf.numPages + offset) : offset;
  const end = offset < 0 ? pdf.numPages : Math.min(pdf.numPages, first + length);
  const withImages = String(options?.images) === 'true';
  const skip = Math.max(0, Math.trunc(Number(options?.skip)) || 0);
  const content: Content[] = [];
  let textRoom = maxBytes;
  let imageRoom = REPLY_LIMITS.maxBytes;
  for (let index = first; index < end; index++) {
    const page = await readPage(pdf, index + 1, withImages);
    const marker = `<!-- Page: ${index + 1} -->\n`;
    const text = index === first ? page.text.slice(skip) : page.text;
    textRoom -= Buffer.byteLength(marker + text) + 1;
    imageRoom -= page.imageBytes;
    if (index > first && (textRoom < 0 || imageRoom < 0)) {
      return [
        ...content,
        textBlock(`[Showing pages ${first + 1}-${index} of ${pdf.numPages}. Continue with offset: ${index}]`),
      ];
    }
    const shown = clipBytes(text, maxBytes);
    content.push(...page.images, textBlock(marker + shown));
    if (shown.length < text.length) {
      const rest = `offset: ${index} and options {"skip": ${skip + shown.length}}`;
      return [...content, textBlock(`[Page ${index + 1} is longer than one reply. Continue with ${rest}]`)];
    }
  }
  return content;
}

async function readPage(pdf: Pdf, number: number, withImages: boolean): Promise<PageReading> {
  try {
    const page = await pdf.getPage(number);
    const [found, damaged] = await noticingDamage(() => pageText(page));
    const text = damaged ? `${found}\n${DAMAGED}`.trimStart() : found;
    if (!withImages) return { text: text || NO_TEXT, images: [], imageBytes: 0 };
    const { shown, undecodable, leftOut } = await (await import('./page-images')).pageImages(page);
    page.cleanup();
    const lines = [
      text || `[This page has no text${shown.length + undecodable === 0 ? ' and embeds no image' : ''}.]`,
      undecodable > 0 && `[${undecodable} image(s) could not be decoded: JPEG 2000, or damaged.]`,
      leftOut > 0 && `[${leftOut} smaller image(s) left out.]`,
    ];
    return {
      text: lines.filter(Boolean).join('\n'),
      images: shown.map(imageContent),
      imageBytes: shown.reduce((sum, { bytes }) => sum + bytes.length, 0),
    };
  } catch (error) {
    return { text: `[This page is damaged and cannot be read: ${errorMessage(error)}]`, images: [], imageBytes: 0 };
  }
}
