import type { ChildNode, Element } from 'domhandler';
import type { Content } from 'pdfmake/interfaces';
import type { Omissions } from '../../markdown/omissions';
import type { Anchors } from './anchors';
import type { Fonts } from './fonts';
import type { Language } from './language';
import type { Style } from './styles';
import type { Declarations, Stylesheet } from './stylesheet';

/** A pdfmake node whose margin, if any, is left, top, right, bottom. */
export type Block = Extract<Content, { pageBreak?: unknown }> & { margin?: [number, number, number, number] };

/** What all parts of one document share. */
export interface Shared {
  readonly html: string;
  readonly pageHeight: number;
  readonly language: Language;
  readonly fonts: Fonts;
  readonly anchors: Anchors;
  readonly stylesheet: Stylesheet;
  readonly omissions: Omissions;
}

/** The column that a block is laid out in. */
export interface Column {
  readonly shared: Shared;
  readonly width: number;
  /** The content of a box within this column. */
  inner(nodes: readonly ChildNode[], style: Style, width?: number): Content[];
  styled(element: Element, outer: Style): { style: Style; css: Declarations };
}
