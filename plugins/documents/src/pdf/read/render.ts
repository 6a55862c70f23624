import type { Content } from '@deskhand/api';
import { fit, REPLY_LIMITS } from '../../image/fit';
import { imageContent } from '../../image/fit-file';
import { rasterPicture, type Raster } from '../../image/raster';
import { memoryOf, type OpenPage, type Pdfium } from './pdfium';

/** Models scale a larger image down, so more pixels would only cost bytes. */
const LONG_EDGE = 1568;
const MAX_PAGES = 4;
const WHITE = 0xffffffff;
const [WITH_ANNOTATIONS, AS_RGBA] = [0x01, 0x10];

/** Pages from `first` up to `end` as images, while they fit in one reply. */
export async function renderPages(pdfium: Pdfium, first: number, end: number, total: number): Promise<Content[]> {
  const content: Content[] = [];
  const say = (text: string) => content.push({ type: 'text', text });
  let room = REPLY_LIMITS.maxBytes;
  for (let index = first; index < end; index++) {
    const raster = index < first + MAX_PAGES ? await pdfium.withPage(index + 1, draw) : undefined;
    const image = raster && (await fit(rasterPicture(raster, {}, false), REPLY_LIMITS));
    room -= image?.bytes.length ?? 0;
    if (room < 0 || index === first + MAX_PAGES) {
      say(`[Showing pages ${first + 1}-${index} of ${total}. Continue with offset: ${index}]`);
      break;
    }
    say(`<!-- Page: ${index + 1} -->${image ? '' : '\n[This page is damaged and cannot be drawn.]'}`);
    if (image) content.push(imageContent(image));
  }
  return content;
}

function draw({ library, page, form }: OpenPage): Raster {
  const points = [library.FPDF_GetPageWidthF(page), library.FPDF_GetPageHeightF(page)];
  const [width = 1, height = 1] = points.map((side) => Math.round((side * LONG_EDGE) / Math.max(...points)) || 1);
  const bitmap = library.FPDFBitmap_Create(width, height, 1);
  library.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, WHITE);
  library.FORM_OnAfterLoadPage(page, form);
  library.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, WITH_ANNOTATIONS | AS_RGBA);
  library.FPDF_FFLDraw(form, bitmap, page, 0, 0, width, height, 0, WITH_ANNOTATIONS | AS_RGBA);
  library.FORM_OnBeforeClosePage(page, form);
  const start = library.FPDFBitmap_GetBuffer(bitmap);
  const data = new Uint8Array(memoryOf(library).subarray(start, start + width * height * 4));
  library.FPDFBitmap_Destroy(bitmap);
  return { width, height, data };
}
