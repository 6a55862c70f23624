import type { Node } from 'web-tree-sitter';
import type { Objection } from './fault';

/** The grammar lets wrong indentation pass, though it is the commonest way for an edit to break Python. */
export function pythonIndentObjections(root: Node, text: string): Objection[] {
  const indentOf = ({ startIndex }: Node) => {
    const before = text.slice(text.lastIndexOf('\n', startIndex - 1) + 1, startIndex).replace(/^.*\f/, '');
    const continued = text.startsWith('\\\n', startIndex - before.length - 2);
    return /^[ \t]*$/.test(before) && !continued ? before.replaceAll('\t', ' '.repeat(8)).length : undefined;
  };
  const objections = [root, ...root.descendantsOfType('block')].flatMap((block) => {
    const statements = block.namedChildren.filter(({ isExtra }) => !isExtra);
    const [first] = statements;
    if (!first) return block === root ? [] : { index: block.startIndex, problem: 'expected an indented block' };
    const expected = block === root ? 0 : indentOf(first);
    const odd =
      expected === undefined ? undefined : statements.find((node) => (indentOf(node) ?? expected) !== expected);
    return odd ? { index: odd.startIndex, problem: 'the indentation does not match its block' } : [];
  });
  return objections.sort((a, b) => a.index - b.index);
}
