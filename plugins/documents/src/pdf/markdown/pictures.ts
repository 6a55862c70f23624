import type { Document, Element } from 'domhandler';
import { DomUtils } from 'htmlparser2';
import type { Size } from '../../image/fit';
import { imageType } from '../../image/signature';
import type { Source } from '../../markdown/image-sources';
import type { Block, Column } from './column';
import { PIXEL, points } from './lengths';
import { BLOCK_GAP, type Style } from './styles';
import type { Declarations } from './stylesheet';
import { prepareSvg, type SvgTools } from './svg';

/** Leaves room for a heading above a tall picture. */
const MAX_SHARE_OF_PAGE = 0.88;

/** Its size is in points. */
export type Picture = Size & ({ readonly image: string } | { readonly svg: string });

/** Reads every image beforehand, so that layout need not wait for anything. */
export async function loadPictures(
  document: Document,
  folder: string,
  tools: SvgTools,
): Promise<Map<Element, Picture>> {
  const convert = async (source: Source): Promise<Picture> => {
    if (!imageType(source.bytes)) return prepareSvg(source, tools);
    const { image, width, height } = await tools.sources.bitmap(source);
    return { image, width: width * PIXEL, height: height * PIXEL };
  };
  const byAddress = new Map<string, Picture | undefined>();
  const pictures = new Map<Element, Picture>();
  for (const element of DomUtils.getElementsByTagName('img', document)) {
    const { src = '' } = element.attribs;
    if (!byAddress.has(src)) byAddress.set(src, await tools.sources.use(src, folder, convert));
    const picture = byAddress.get(src);
    if (picture) pictures.set(element, picture);
  }
  return pictures;
}

/** At the size asked for, or else its own, but never distorted nor beyond the column or the page. */
export function pictureBlock(picture: Picture, asked: Declarations, style: Style, { width, shared }: Column): Block {
  const askedWidth = points(asked.width, { whole: width, fontSize: style.fontSize });
  const askedHeight = points(asked.height, { fontSize: style.fontSize });
  const scale = Math.min(
    askedWidth ? askedWidth / picture.width : askedHeight ? askedHeight / picture.height : 1,
    width / picture.width,
    (shared.pageHeight * MAX_SHARE_OF_PAGE) / picture.height,
  );
  const warningCallback = (warning: string) => shared.omissions.add('svg', warning.slice(0, 100));
  return {
    ...picture,
    ...('svg' in picture && { options: { warningCallback } }),
    width: picture.width * scale,
    height: picture.height * scale,
    alignment: style.alignment,
    link: style.link,
    margin: [0, 2, 0, BLOCK_GAP],
  };
}
