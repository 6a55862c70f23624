import { ToolError } from '@deskhand/api';
import { tag } from '../../ooxml/markup';
import { relatedPart, relationshipsOf } from '../../ooxml/relationships';
import type { XmlElement } from '../../ooxml/xml';
import type { XmlSource } from '../../ooxml/xml-source';
import { addStyles } from '../create';
import { dateKindOf } from '../dates';
import type { Workbook } from '../workbook';
import type { Look } from './options';

const FIRST_CUSTOM_FORMAT = 164;
const MAX_STYLES = 64_000;

type ListName = 'numFmts' | 'fonts' | 'fills' | 'cellXfs';

/** Adds variants of a workbook's styles. One that exists already is used again. */
export class StyleTable {
  private readonly source: XmlSource;
  private readonly root: XmlElement;
  private readonly lists = new Map<ListName, string[]>();
  private readonly variants = new Map<string, number>();
  private readonly formats: Map<string | undefined, number>;

  constructor(private readonly workbook: Workbook) {
    const { parts, part } = workbook;
    const name = relatedPart(parts, relationshipsOf(parts, part), 'styles') ?? addStyles(parts, part);
    this.source = parts.source(name);
    this.root = this.source.parse();
    this.formats = new Map(
      this.root.find('numFmt').map(({ attributes }) => [attributes.formatCode, Number(attributes.numFmtId)]),
    );
  }

  /** The style that is like `base`, but for `look`. */
  variant(base: number, { numberFormat, bold, fill }: Look): number {
    if (numberFormat === undefined && bold === undefined && fill === undefined) return base;
    const key = JSON.stringify([base, numberFormat, bold, fill]);
    const known = this.variants.get(key);
    if (known !== undefined) return known;
    const model = this.root.child('cellXfs')?.children[base];
    const attributes = {
      numFmtId: 0,
      fontId: 0,
      fillId: 0,
      borderId: 0,
      ...model?.attributes,
      ...(numberFormat !== undefined && { numFmtId: this.format(numberFormat), applyNumberFormat: 1 }),
      ...(bold !== undefined && { fontId: this.font(Number(model?.attributes.fontId ?? 0), bold), applyFont: 1 }),
      ...(fill !== undefined && { fillId: this.fill(fill), applyFill: 1 }),
    };
    const style = this.add('cellXfs', this.tag('xf', attributes, this.inside(model)));
    if (style >= MAX_STYLES) throw new ToolError(`A workbook can have no more than ${MAX_STYLES} styles.`);
    this.workbook.dateStyles[style] = numberFormat
      ? dateKindOf(FIRST_CUSTOM_FORMAT, numberFormat)
      : this.workbook.dateStyles[base];
    this.variants.set(key, style);
    return style;
  }

  save(): void {
    const { source, root } = this;
    for (const [name, items] of this.lists) {
      const list = root.child(name);
      const added = items.slice(list?.children.length ?? 0).join('');
      if (!added) continue;
      if (list) {
        source.setAttributes(list, { count: items.length });
        source.append(list, added);
      } else if (name === 'numFmts') {
        source.splice(root.contentStart, root.contentStart, this.tag(name, { count: items.length }, added));
      } else {
        throw new ToolError(
          `The workbook's styles have no ${name}, so they cannot be added to. Save it with a spreadsheet program first.`,
        );
      }
    }
    this.workbook.parts.save(source);
  }

  private format(formatCode: string): number {
    if (/^general$/i.test(formatCode)) return 0;
    const numFmtId =
      this.formats.get(formatCode) ??
      Math.max(
        FIRST_CUSTOM_FORMAT - 1,
        ...this.root.find('numFmt').map(({ attributes }) => Number(attributes.numFmtId) || 0),
        ...this.formats.values(),
      ) + 1;
    const isListed = this.root
      .child('numFmts')
      ?.children.some(({ attributes }) => attributes.formatCode === formatCode);
    if (!isListed) this.add('numFmts', this.tag('numFmt', { numFmtId, formatCode }));
    this.formats.set(formatCode, numFmtId);
    return numFmtId;
  }

  private font(base: number, bold: boolean): number {
    const model = this.root.child('fonts')?.children[base];
    return this.add('fonts', this.tag('font', {}, (bold ? this.tag('b') : '') + this.inside(model, 'b')));
  }

  private fill(colour: string): number {
    const rgb = `FF${colour.replace('#', '').toUpperCase()}`;
    const pattern = this.tag('patternFill', { patternType: 'solid' }, this.tag('fgColor', { rgb }));
    return /none/i.test(colour) ? 0 : this.add('fills', this.tag('fill', {}, pattern));
  }

  /** Returns the item's index. */
  private add(name: ListName, markup: string): number {
    const items =
      this.lists.get(name) ?? this.root.child(name)?.children.map((item) => this.source.markupOf(item)) ?? [];
    this.lists.set(name, items);
    return items.includes(markup) ? items.indexOf(markup) : items.push(markup) - 1;
  }

  private inside(element: XmlElement | undefined, except = ''): string {
    return element?.children.map((child) => (child.name === except ? '' : this.source.markupOf(child))).join('') ?? '';
  }

  private tag(...[name, ...rest]: Parameters<typeof tag>): string {
    return tag(this.root.prefix + name, ...rest);
  }
}
