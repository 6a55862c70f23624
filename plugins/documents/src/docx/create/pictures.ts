import { dirname } from 'node:path';
import type { Tokens } from 'marked';
import { ImageSources } from '../../markdown/image-sources';
import type { Omissions } from '../../markdown/omissions';
import { tag } from '../../ooxml/markup';
import { NAMESPACES } from '../../ooxml/namespaces';
import type { Package } from '../../ooxml/package';
import { addPart, firstFree } from '../../ooxml/relationships';
import type { WorkerContext } from '../../worker/protocol';
import { PAGE, TEXT_WIDTH } from './template';

/** Drawings are measured in English Metric Units. */
const [EMU_PER_PIXEL, EMU_PER_TWIP] = [9525, 635];
const MAX_WIDTH = TEXT_WIDTH * EMU_PER_TWIP;
const MAX_HEIGHT = (PAGE.height - 3 * PAGE.margin) * EMU_PER_TWIP;

interface Picture {
  readonly id: string;
  readonly size: { readonly cx: number; readonly cy: number };
}

/** The images of a new document. */
export class Pictures {
  private readonly byAddress = new Map<string, Picture>();
  private drawings = 0;

  constructor(
    private readonly parts: Package,
    private readonly owner: string,
  ) {}

  async load(addresses: ReadonlySet<string>, context: WorkerContext, omissions: Omissions): Promise<void> {
    const sources = new ImageSources(context, omissions);
    for (const address of addresses) {
      const bitmap = await sources.use(address, dirname(context.absolutePath), (source) => sources.bitmap(source));
      if (!bitmap) continue;
      const { image, width, height } = bitmap;
      const [, contentType = '', extension] = /^data:(image\/(\w+))/.exec(image) ?? [];
      const content = Buffer.from(image.slice(image.indexOf(',') + 1), 'base64');
      const name = firstFree((number) => `word/media/image${number}.${extension}`, this.parts);
      const id = addPart(this.parts, this.owner, { name, kind: 'image', contentType, content });
      const scale = Math.min(EMU_PER_PIXEL, MAX_WIDTH / width, MAX_HEIGHT / height);
      this.byAddress.set(address, { id, size: { cx: Math.round(width * scale), cy: Math.round(height * scale) } });
    }
  }

  /** `undefined` for an image that could not be loaded. */
  run({ href, text }: Tokens.Image): string | undefined {
    const picture = this.byAddress.get(href);
    if (!picture) return undefined;
    const identity = { id: ++this.drawings, name: `Picture ${this.drawings}`, descr: text };
    const content = [
      `<pic:nvPicPr>${tag('pic:cNvPr', identity)}<pic:cNvPicPr/></pic:nvPicPr>`,
      `<pic:blipFill>${tag('a:blip', { 'r:embed': picture.id })}<a:stretch><a:fillRect/></a:stretch></pic:blipFill>`,
      `<pic:spPr><a:xfrm><a:off x="0" y="0"/>${tag('a:ext', picture.size)}</a:xfrm><a:prstGeom prst="rect"/></pic:spPr>`,
    ];
    const graphic = tag(
      'a:graphic',
      {},
      tag('a:graphicData', { uri: NAMESPACES.pic }, tag('pic:pic', {}, content.join(''))),
    );
    const margins = { distT: 0, distB: 0, distL: 0, distR: 0 };
    const inline = tag('wp:inline', margins, tag('wp:extent', picture.size) + tag('wp:docPr', identity) + graphic);
    return `<w:r><w:drawing>${inline}</w:drawing></w:r>`;
  }
}
