import { ToolError } from '@deskhand/api';
import * as z from 'zod';
import { NOT_XML } from '../../ooxml/markup';
import { isSet } from '../../options';

const flag = z.union([z.boolean(), z.enum(['true', 'false']).transform(isSet)], 'expected true or false');

const isNumberFormat = (code: string) =>
  code.search(NOT_XML) < 0 &&
  // Excel calls the file corrupt for an open quote or bracket, and a word such as "currency" is no format.
  /^(?:[^"[\]\\a-z]|[dmyhse])+$/i.test(code.replace(/"[^"]*"|\[[^[\]]+\]|[\\_*].|General|AM\/PM|A\/P/gi, '0')) &&
  code.replace(/"[^"]*"/g, '').split(';').length <= 4;

const Look = z.object({
  numberFormat: z
    .string()
    .max(255)
    .refine(isNumberFormat, 'expected a code such as #,##0.00, 0% or yyyy-mm-dd, with any words in double quotes')
    .optional(),
  bold: flag.optional(),
  fill: z
    .string()
    .regex(/^(#?[\da-f]{6}|none)$/i, 'expected a colour such as #FFF2CC, or "none"')
    .optional(),
  columnWidth: z.coerce.number().positive().max(255).optional(),
  dates: flag.optional(),
});

/** How cells should look. What is not given stays as it is. */
export type Look = z.output<typeof Look>;

const Options = Look.extend({ formats: z.record(z.string(), z.strictObject(Look.shape)).optional() });

/** The look of the cells of the call itself, if any is given, and those of other ranges. */
export function parseLooks(options: Readonly<Record<string, unknown>> = {}): {
  own: Look | undefined;
  byRange: [string, Look][];
} {
  const given = Object.entries(options).filter(([, value]) => value !== null && value !== '');
  const { data, error } = Options.safeParse(Object.fromEntries(given));
  if (!data)
    throw new ToolError(`options.${error.issues[0]?.path.join('.')} is not valid: ${error.issues[0]?.message}.`);
  const { formats = {}, ...own } = data;
  return { own: Object.keys(own).length > 0 ? own : undefined, byRange: Object.entries(formats) };
}
