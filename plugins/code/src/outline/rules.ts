import type { Node } from 'web-tree-sitter';
import type { Grammar } from '../languages';
import { allNamed, bareType, field, named, unlessLocal, type Rule, type Rules } from './rule';
import { scriptRules } from './script-rules';

const firstOfType = (node: Node | undefined, type: string) => node?.descendantsOfType(type)[0];

const assignedTo =
  (type: string): Rule =>
  (node) =>
    field(node, 'left')?.type === type ? field(node, 'left')?.text : undefined;

const goMethod: Rule = (node) =>
  [bareType(field(field(node, 'receiver')?.firstNamedChild, 'type')), field(node, 'name')?.text]
    .filter(Boolean)
    .join('.');

/** The name of a C function lies under its pointer and reference marks. */
const cFunction: Rule = (node) => {
  let declarator = field(node, 'declarator');
  while (declarator && /^(pointer|reference)_declarator$/.test(declarator.type)) {
    declarator = declarator.lastNamedChild ?? undefined;
  }
  if (declarator?.type !== 'function_declarator') return undefined;
  return field(declarator, 'declarator')?.text.replace(/^\(\*|\)$|<[^<>]*>/g, '');
};

const withBody: Rule = (node) => field(node, 'body') && field(node, 'name')?.text;

export const RULES: Readonly<Record<Grammar, Rules>> = {
  javascript: scriptRules,
  typescript: scriptRules,
  tsx: scriptRules,
  python: {
    functions: allNamed('function_definition'),
    types: allNamed('class_definition'),
    values: { assignment: unlessLocal(assignedTo('identifier')) },
  },
  go: {
    functions: { ...allNamed('function_declaration method_elem'), method_declaration: goMethod },
    types: allNamed('type_spec type_alias'),
    values: { const_spec: unlessLocal(named), var_spec: unlessLocal(named) },
  },
  rust: {
    functions: allNamed('function_item function_signature_item macro_definition'),
    types: {
      ...allNamed('struct_item enum_item union_item trait_item type_item mod_item'),
      impl_item: (node) => bareType(field(node, 'type')) ?? 'impl',
    },
    values: { const_item: unlessLocal(named), static_item: unlessLocal(named) },
  },
  java: {
    functions: allNamed('method_declaration constructor_declaration compact_constructor_declaration'),
    types: allNamed(
      'class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration',
    ),
    values: { field_declaration: (node) => field(field(node, 'declarator'), 'name')?.text },
  },
  ruby: {
    functions: allNamed('method singleton_method'),
    types: allNamed('class module'),
    values: { assignment: unlessLocal(assignedTo('constant')) },
  },
  php: {
    functions: allNamed('function_definition method_declaration'),
    types: allNamed('class_declaration interface_declaration trait_declaration enum_declaration'),
    values: {
      const_declaration: (node) => firstOfType(node, 'const_element')?.firstNamedChild?.text,
      property_declaration: (node) => firstOfType(node, 'variable_name')?.text.slice(1),
    },
  },
  bash: { functions: allNamed('function_definition'), types: {}, values: {} },
  'c-sharp': {
    functions: allNamed('method_declaration constructor_declaration local_function_statement delegate_declaration'),
    types: allNamed('class_declaration interface_declaration struct_declaration enum_declaration record_declaration'),
    values: allNamed('property_declaration'),
  },
  cpp: {
    functions: { function_definition: cFunction, declaration: unlessLocal(cFunction), field_declaration: cFunction },
    types: {
      class_specifier: withBody,
      struct_specifier: withBody,
      union_specifier: withBody,
      enum_specifier: withBody,
      namespace_definition: named,
      type_definition: (node) => firstOfType(field(node, 'declarator'), 'type_identifier')?.text,
    },
    values: allNamed('preproc_def preproc_function_def'),
  },
};
