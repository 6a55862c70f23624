import type { Content } from 'pdfmake/interfaces';
import type { Block } from './column';

/** About three lines, in points. */
const ROOM_BELOW = 50;

/**
 * No heading is left at the foot of a page. Each is tied to an invisible strut, whose height a negative margin then
 * takes back; pdfmake's own way would lay the whole document out again for each heading that moves.
 */
export function keepHeadingsWithText(content: readonly Content[]): Content[] {
  const blocks = content as readonly Block[];
  return blocks.map((block, index) => {
    const next = blocks[index + 1];
    if (!block.headlineLevel || !next || next.pageBreak) return block as Content;
    const { pageBreak, ...heading } = block;
    const room = next.headlineLevel ? 2 * ROOM_BELOW : Math.max(ROOM_BELOW, pictureHeight(next));
    const strut: Content = { canvas: [{ type: 'rect', x: 0, y: 0, w: 0, h: room, fillOpacity: 0, color: 'white' }] };
    return { stack: [{ stack: [heading as Content, strut], unbreakable: true }], pageBreak, marginBottom: -room };
  });
}

function pictureHeight(block: Block | undefined): number {
  if (block && 'stack' in block) return pictureHeight(block.stack?.[0] as Block | undefined);
  return block && 'height' in block && typeof block.height === 'number' ? block.height + (block.margin?.[1] ?? 0) : 0;
}
