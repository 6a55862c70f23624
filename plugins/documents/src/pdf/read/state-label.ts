import type { Pdfium } from './pdfium';

const known = new WeakMap<Pdfium, Promise<Map<string, Map<string, string>> | undefined>>();

/** Buttons whose states are numbers have their labels in `/Opt`, which PDF.js does not read. */
export async function stateLabel(file: Pdfium, field: string, state: string): Promise<string> {
  if (!/^\d+$/.test(state)) return state;
  if (!known.has(file)) {
    const { formLabels } = await import('../pages/button-labels');
    // PDF.js reads some damaged files that this library cannot.
    known.set(
      file,
      formLabels(await file.bytes()).catch(() => undefined),
    );
  }
  return (await known.get(file))?.get(field)?.get(state) ?? state;
}
