import type { Node } from 'web-tree-sitter';
import type { Grammar } from '../languages';
import { withTree } from '../parser/tree';
import { oneLine } from '../source';
import { MAX_OBJECTIONS, type Objection } from './fault';
import { pythonIndentObjections } from './python-indents';

/** The grammar knows neither the old `try!` nor `~` in a macro. */
const VALID_IN_RUST = ['try!', '~'];

export function treeObjections(grammar: Grammar, text: string): Promise<Objection[]> {
  return withTree(grammar, text, (root) => {
    if (grammar === 'python' && !root.hasError) return pythonIndentObjections(root, text);
    return innermostErrors(root)
      .filter((node) => grammar !== 'rust' || !VALID_IN_RUST.includes(node.text))
      .map(objectionTo);
  });
}

function innermostErrors(root: Node): Node[] {
  const errors: Node[] = [];
  const pending = root.hasError ? [root] : [];
  for (let node = pending.pop(); node && errors.length < MAX_OBJECTIONS; node = pending.pop()) {
    const inner = node.children.filter((child) => child.hasError);
    if (inner.length === 0) errors.push(node);
    pending.push(...inner.slice(0, MAX_OBJECTIONS).reverse());
  }
  return errors;
}

function objectionTo(node: Node): Objection {
  const index = node.startIndex;
  if (node.isMissing) return { index, problem: `missing ${node.isNamed ? node.type : `"${node.type}"`}` };
  if (!node.isError) return { index, problem: `incomplete ${node.type.replaceAll('_', ' ')}` };
  const lines = node.text.trimEnd().split('\n').length;
  if (lines === 1) return { index, problem: `unexpected "${oneLine(node.text, 30)}"` };
  return { index, problem: `cannot parse these ${lines} lines; is something left open?` };
}
