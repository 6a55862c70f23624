import { alternatives, type JsonSchema } from '../util/json-schema';

const MAX_DEPTH = 8;
const TYPES = ['object', 'array', 'number', 'integer', 'boolean'];

/** Reduces a schema to what every client accepts: one `type`, no unions, no references, no bounds. */
export function publishedSchema(schema: JsonSchema, unlisted: readonly string[] = [], depth = 0): JsonSchema {
  const members = alternatives(schema);
  const [first = {}] = members;
  const description = schema.description ?? first.description;
  const known = TYPES.find((name) => name === first.type && depth < MAX_DEPTH) ?? 'string';
  const type = known === 'integer' ? 'number' : known;
  const published: JsonSchema = { type, ...(description && { description }) };
  const sameType = members.filter((member) => member.type === first.type);

  if (type === 'string' && sameType.length > 0 && sameType.every((member) => member.enum ?? member.const)) {
    const choices = sameType.flatMap((member) => member.enum ?? [member.const]).filter((it) => typeof it === 'string');
    if (choices.length > 0) published.enum = choices;
  }
  if (type === 'array') published.items = publishedSchema(first.items ?? {}, [], depth + 1);
  if (type === 'object') {
    const names = new Set(sameType.flatMap((member) => Object.keys(member.properties ?? {})));
    const listed = [...names].filter((name) => !unlisted.includes(name));
    const merged = (name: string) => {
      const variants = sameType.flatMap((member) => member.properties?.[name] ?? []);
      return publishedSchema({ ...variants[0], anyOf: variants }, [], depth + 1);
    };
    published.properties = Object.fromEntries(listed.map((name) => [name, merged(name)]));
    const required = listed.filter((name) => sameType.every((member) => member.required?.includes(name)));
    if (required.length > 0) published.required = required;
  }
  return published;
}
