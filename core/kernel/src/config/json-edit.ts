import { createScanner, getNodeValue, parseTree, type Node } from 'jsonc-parser';

/** Each item's edit parses the text again, so a longer list is replaced whole. */
const MAX_ITEMS_EDITED = 200;

/**
 * Changes one value in JSON with comments, or removes it if `value` is `undefined`, following the text's own
 * indentation and line endings. jsonc-parser's `modify` would reformat the neighbours and drop their comments.
 */
export function setJsonValue(text: string, path: readonly string[], value: unknown): string {
  const root = parse(text);
  if (!root && value === undefined) return text;
  if (!root) return setJsonValue(`${text}${/[^\n]$/.test(text) ? eolOf(text) : ''}{}${eolOf(text)}`, path, value);

  const node = nodeAt(root, path);
  if (value === undefined) return node?.parent ? removeMember(text, node.parent) : text;
  if (node?.type === 'array' && Array.isArray(value)) return editList(text, path, value) ?? replace(text, node, value);
  if (node) return replace(text, node, value);
  const [parentPath, key = ''] = [path.slice(0, -1), path.at(-1)];
  const parent = nodeAt(root, parentPath);
  if (parent?.type !== 'object') return setJsonValue(text, parentPath, { [key]: value });
  return appendMember(text, parent, `${JSON.stringify(key)}: `, value);
}

const parse = (text: string) => parseTree(text, [], { allowTrailingComma: true });
const endOf = (node: Node) => node.offset + node.length;
const sourceOf = (text: string, node: Node) => text.slice(node.offset, endOf(node));
const eolOf = (text: string) => (text.includes('\r\n') ? '\r\n' : '\n');
const indentUnit = (text: string) => /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
const splice = (text: string, start: number, end: number, insert = '') =>
  text.slice(0, start) + insert + text.slice(end);

/** Of a repeated key, the last one counts. */
function nodeAt(root: Node | undefined, path: readonly string[]): Node | undefined {
  const child = (node: Node | undefined, key: string) =>
    node?.type === 'object'
      ? node.children?.findLast((own) => own.children?.[0]?.value === key)?.children?.[1]
      : undefined;
  return path.reduce(child, root);
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1, offset))?.[0] ?? '';
}

function render(text: string, value: unknown, indent: string): string {
  return JSON.stringify(value, null, indentUnit(text)).replaceAll('\n', eolOf(text) + indent);
}

function replace(text: string, node: Node, value: unknown): string {
  return splice(text, node.offset, endOf(node), render(text, value, indentAt(text, node.offset)));
}

/** Removes and appends single items, so that comments between them stay. Gives up if the order changes. */
function editList(text: string, path: readonly string[], items: readonly unknown[]): string | undefined {
  const wanted = items.map((item) => JSON.stringify(item));
  const present = nodeAt(parse(text), path)?.children ?? [];
  if (Math.max(items.length, present.length) > MAX_ITEMS_EDITED) return undefined;
  const spelled = (node: Node) => JSON.stringify(getNodeValue(node));
  const surplus = present.find((node) => !wanted.includes(spelled(node)));
  if (surplus) return editList(removeMember(text, surplus), path, items);
  if (present.some((node, index) => spelled(node) !== wanted[index])) return undefined;
  return items.slice(present.length).reduce((edited: string, item) => {
    const grown = nodeAt(parse(edited), path);
    return grown ? appendMember(edited, grown, '', item) : edited;
  }, text);
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}

function appendMember(text: string, container: Node, label: string, value: unknown): string {
  const last = container.children?.at(-1);
  const close = endOf(container) - 1;
  const at = text.slice(0, close).trimEnd().length;
  const hasTrailingComma = last !== undefined && commaAfter(text, last) !== undefined;
  const comma = hasTrailingComma ? ',' : '';
  const outer = indentAt(text, container.offset);
  const indent = outer + indentUnit(text);
  const closing = text.slice(at, close).includes('\n') ? '' : eolOf(text) + outer;
  const member =
    last && !sourceOf(text, container).includes('\n')
      ? ` ${label}${JSON.stringify(value)}${comma}`
      : `${eolOf(text)}${indent}${label}${render(text, value, indent)}${comma}${closing}`;
  const appended = splice(text, at, at, member);
  return last && !hasTrailingComma ? splice(appended, endOf(last), endOf(last), ',') : appended;
}

function removeMember(text: string, member: Node): string {
  const siblings = member.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  const ownComma = commaAfter(text, member);
  const rest = ownComma === undefined ? text : splice(text, ownComma, ownComma + 1);
  const [before, after] = [rest.slice(0, member.offset), rest.slice(endOf(member))];
  const endsLine = /^[ \t]*\r?\n/.test(after);
  const sharesLine = /\S[ \t]*$/.test(before.slice(before.lastIndexOf('\n') + 1));
  const cut =
    endsLine || (sharesLine && ownComma === undefined)
      ? before.replace(endsLine ? /(\r?\n)?[ \t]*$/ : /[ \t]*$/, '') + after
      : before + after.replace(/^[ \t]+/, '');
  const earlierComma = ownComma === undefined && previous ? commaAfter(text, previous) : undefined;
  return earlierComma === undefined ? cut : splice(cut, earlierComma, earlierComma + 1);
}
