import { inert } from '../audit/record';
import type { Header, StoredStep } from './entry';

const MAX_LISTED_STEPS = 3;
const MAX_UNDONE_STEPS = 50;

/** One line. File names can hold line breaks and escapes, which must not forge a line or drive a terminal. */
export function describeChange(id: string, header: Header): string {
  const what = summarise(header, MAX_LISTED_STEPS, done).join('; ');
  const lost = header.lost ? ` [cannot be undone: ${header.lost}]` : '';
  return inert(`${id} ${header.time.replace(/\.\d+Z$/, 'Z')} ${header.tool}: ${what}${lost}`);
}

export function describeUndone(header: Header): string[] {
  return summarise({ ...header, steps: header.steps.toReversed() }, MAX_UNDONE_STEPS, undone).map(inert);
}

/** Folders that were made along the way go without saying. */
function summarise({ steps }: Header, limit: number, phrase: (step: StoredStep) => string): string[] {
  const main = steps.filter((step) => step.kind !== 'mkdir');
  const shown = main.length > 0 ? main : steps;
  const more = shown.length > limit ? [`and ${shown.length - limit} more`] : [];
  return [...shown.slice(0, limit).map(phrase), ...more];
}

function done(step: StoredStep): string {
  if (step.kind === 'move') return `moved ${step.from} to ${step.path}`;
  const verbs = {
    mkdir: 'made the folder',
    create: 'created',
    rewrite: 'changed',
    append: 'appended to',
    delete: 'deleted',
    replace: 'changed',
    truncate: 'shortened',
  };
  return `${verbs[step.kind]} ${step.path}`;
}

function undone(step: StoredStep): string {
  if (step.kind === 'move') return `Moved ${step.path} back to ${step.from}`;
  return `${step.kind === 'mkdir' || step.kind === 'create' ? 'Removed' : 'Restored'} ${step.path}`;
}
