import { PDFCheckBox, PDFDocument, PDFRadioGroup } from '@cantoo/pdf-lib';

/** The label of each state of a group of buttons. There are none unless they tell the states apart. */
export function labelsOf({ acroField }: PDFCheckBox | PDFRadioGroup): Map<string, string> {
  const given = acroField.getExportValues() ?? [];
  const labels = new Map<string, string>();
  for (const [index, widget] of acroField.getWidgets().entries()) {
    const state = widget.getOnValue()?.decodeText();
    if (state !== undefined) labels.set(state, given[index]?.decodeText() || state);
  }
  return new Set(labels.values()).size === labels.size ? labels : new Map();
}

/** By the name of the field. */
export async function formLabels(bytes: Uint8Array): Promise<Map<string, Map<string, string>>> {
  const fields = (await PDFDocument.load(bytes, { password: '', updateMetadata: false })).getForm().getFields();
  const buttons = fields.filter((field) => field instanceof PDFCheckBox || field instanceof PDFRadioGroup);
  return new Map(buttons.map((field) => [field.getName(), labelsOf(field)]));
}
