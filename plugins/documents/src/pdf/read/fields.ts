import type { Pdf } from './open';
import type { Pdfium } from './pdfium';
import { stateLabel } from './state-label';

interface Widget {
  readonly subtype: string;
  readonly fieldName?: string;
  readonly fieldType?: string;
  readonly fieldValue?: string | readonly string[] | null;
  readonly alternativeText?: string;
  readonly readOnly?: boolean;
  readonly maxLen?: number;
  readonly checkBox?: boolean;
  readonly radioButton?: boolean;
  readonly pushButton?: boolean;
  readonly buttonValue?: string;
  readonly exportValue?: string;
  readonly options?: readonly { readonly exportValue: string }[];
}

/** A line of JSON for each field of the form, filled or not. */
export async function fieldLines(pdf: Pdf, pdfium: Pdfium): Promise<string[]> {
  const fields = new Map<string, { page: number; widgets: Widget[] }>();
  for (let page = 1; page <= pdf.numPages; page++) {
    for (const widget of (await (await pdf.getPage(page)).getAnnotations()) as Widget[]) {
      if (widget.subtype !== 'Widget' || !widget.fieldName || widget.pushButton) continue;
      const field = fields.get(widget.fieldName) ?? { page, widgets: [] };
      fields.set(widget.fieldName, field);
      field.widgets.push(widget);
    }
  }
  const lines: string[] = [];
  for (const [name, { page, widgets }] of fields) {
    const facts = await factsOf(widgets, (state) => stateLabel(pdfium, name, state));
    lines.push(JSON.stringify({ name, page, ...facts }));
  }
  return lines;
}

async function factsOf(widgets: readonly Widget[], labelOf: (state: string) => Promise<string>) {
  const { fieldType = '', fieldValue, checkBox, radioButton, options, ...more } = widgets[0] as Widget;
  const states = [...new Set(widgets.map((widget) => widget.buttonValue ?? widget.exportValue))];
  const isChoice = radioButton || (checkBox && states.length > 1);
  const isSet = Boolean(fieldValue?.length) && !(fieldType === 'Btn' && fieldValue === 'Off');
  const stored = Array.isArray(fieldValue) && fieldValue.length === 1 ? fieldValue[0] : fieldValue;
  const value = isChoice && typeof stored === 'string' ? await labelOf(stored) : stored;
  const labels: (string | undefined)[] = [];
  if (isChoice) for (const state of states) labels.push(state && (await labelOf(state)));
  return {
    type: isChoice ? 'choice' : ({ Tx: 'text', Ch: 'choice', Btn: 'checkbox', Sig: 'signature' }[fieldType] ?? 'other'),
    label: more.alternativeText || undefined,
    value: checkBox && !isChoice ? isSet : isSet ? value : null,
    choices: isChoice ? labels : options?.map(({ exportValue }) => exportValue),
    maxLength: more.maxLen || undefined,
    readOnly: more.readOnly || undefined,
  };
}
