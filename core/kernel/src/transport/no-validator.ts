/**
 * The build puts this in place of the SDK's ajv provider, which costs 50 ms to load. The SDK wants it only for
 * `elicitInput`, which we do not call.
 */
export class AjvJsonSchemaValidator {
  getValidator(): never {
    throw new Error('No JSON Schema validator is bundled.');
  }
}
