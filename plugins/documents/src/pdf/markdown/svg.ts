import { ToolError } from '@deskhand/api';
import serialize from 'dom-serializer';
import { Element, isCDATA, isTag, isText, Text, type ChildNode } from 'domhandler';
import { DomUtils, parseDocument } from 'htmlparser2';
import { asBuffer } from '../../bytes';
import type { Size } from '../../image/fit';
import type { ImageSources, Source } from '../../markdown/image-sources';
import type { Omissions } from '../../markdown/omissions';
import type { Fonts } from './fonts';
import { languageOf } from './language';
import { PIXEL, points } from './lengths';

const UNSUPPORTED = /^(foreignObject|filter|script|animate\w*)$/;
const DEFAULT_SIZE = { width: 225, height: 112.5 };

export interface SvgTools {
  readonly sources: ImageSources;
  readonly fonts: Fonts;
  readonly omissions: Omissions;
}

/** Makes a drawing self-contained: its images are put inside it, and its text is given fonts that have the characters. */
export async function prepareSvg({ bytes, folder }: Source, tools: SvgTools): Promise<Size & { svg: string }> {
  const document = parseDocument(asBuffer(bytes).toString(), { xmlMode: true });
  const root = document.children.find(isTag);
  if (root?.name !== 'svg') throw new ToolError('it is not a PNG, JPEG, GIF, WebP or SVG image');
  for (const element of DomUtils.findAll(() => true, [root])) {
    const { name, attribs } = element;
    const address = attribs.href ?? attribs['xlink:href'] ?? '';
    if (name === 'image') {
      const bitmap = await tools.sources.use(address, folder, (source) => tools.sources.bitmap(source));
      delete attribs['xlink:href'];
      if (bitmap) attribs.href = bitmap.image;
      else DomUtils.removeElement(element);
    } else if (UNSUPPORTED.test(name) || (name === 'use' && !address.startsWith('#'))) {
      tools.omissions.add('svg', `<${name}>`);
      DomUtils.removeElement(element);
    } else if (/^(text|tspan|textPath)$/.test(name)) {
      element.children = element.children.flatMap((node) => withFonts(node, element, tools.fonts));
    }
  }
  const size = setSize(root);
  return { ...size, svg: serialize(root, { xmlMode: true }) };
}

function withFonts(node: ChildNode, parent: Element, fonts: Fonts): ChildNode[] {
  if (!isText(node) && !isCDATA(node)) return [node];
  const text = DomUtils.textContent(node).replace(/\s+/g, ' ');
  if (text === ' ') return [node];
  const style = {
    bold: /bold|[5-9]00/.test(inherited(parent, 'font-weight')),
    italics: /italic|oblique/.test(inherited(parent, 'font-style')),
    mono: /mono|courier/i.test(inherited(parent, 'font-family')),
  };
  return fonts
    .split(text, style, languageOf(text))
    .map((run) => new Element('tspan', { style: `font-family:${run.font}` }, [new Text(run.text)]));
}

function inherited({ attribs, parent }: Element, property: string): string {
  const styled = new RegExp(`(?:${property}|font)\\s*:([^;]+)`).exec(attribs.style ?? '')?.[1];
  return styled ?? attribs[property] ?? (parent && isTag(parent) ? inherited(parent, property) : '');
}

/** Gives the size in points, and leaves the drawing with a view box, so that it can be scaled to any other. */
function setSize({ attribs }: Element): Size {
  const viewBox = (attribs.viewBox ?? attribs.viewbox ?? '').trim().split(/[\s,]+/);
  const [boxWidth, boxHeight] = viewBox.slice(2).map((length) => points(length));
  const ratio = boxWidth && boxHeight ? boxWidth / boxHeight : undefined;
  const givenHeight = points(attribs.height);
  const width = points(attribs.width) || (ratio && givenHeight ? givenHeight * ratio : boxWidth) || DEFAULT_SIZE.width;
  const height = givenHeight || (ratio ? width / ratio : DEFAULT_SIZE.height);
  attribs.viewBox = ratio ? viewBox.slice(0, 4).join(' ') : `0 0 ${width / PIXEL} ${height / PIXEL}`;
  Object.assign(attribs, { width: String(width), height: String(height) });
  return { width, height };
}
