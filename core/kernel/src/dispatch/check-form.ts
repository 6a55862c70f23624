import { alternatives, isRecord, type JsonSchema } from '../util/json-schema';

const FIELD_TYPES: unknown[] = ['string', 'number', 'integer', 'boolean', 'array'];

/** A client would reject a form of the wrong kind, and that would look as if it could not ask at all. */
export function checkForm(form: unknown): Record<string, unknown> {
  const cure = 'call.ask takes a flat JSON Schema, such as { type: "object", properties: { ok: { type: "boolean" } } }';
  if (!isRecord(form) || form.type !== 'object' || ('~standard' in form && !form.properties)) {
    throw new TypeError(`${cure}. For a zod schema, pass z.toJSONSchema(schema).`);
  }
  const properties = isRecord(form.properties) ? form.properties : {};
  for (const [name, field] of Object.entries(properties)) {
    const type = isRecord(field) ? (field.type ?? alternatives(field as JsonSchema)[0]?.type) : undefined;
    if (!FIELD_TYPES.includes(type)) throw new TypeError(`${cure}. "${name}" is not a string, number or boolean.`);
  }
  return { ...form, properties };
}
