import type { FileDiff } from '@deskhand/api';
import { inert } from '../audit/record';
import type { Found } from './change-list';
import { kindOf, statusOf, type Header, type StepOutline } from './entry';

const MAX_LISTED_STEPS = 3;
const MAX_UNDONE_STEPS = 20;
const MAX_COMMAND_CHARACTERS = 60;

/** One line. File names can hold line breaks and escapes, which must not forge a line or drive a terminal. */
export function describeChange({ listed, header, foreign }: Found): string {
  const marks = [foreign && ' [earlier connection]', header.lost && ` [cannot be undone: ${header.lost}]`];
  const time = header.time.replace(/\.\d+Z$/, 'Z');
  return inert(`${listed.id} ${time} ${summariseChange(header)}${marks.filter(Boolean).join('')}`);
}

export function summariseChange(header: Header): string {
  const { undoes, steps } = header;
  const again = undoes && `${kindOf(header) === 'undo' ? 'undo' : 'redo'} of ${undoes[0]}`;
  return inert(`${again ?? sourceOf(header)}: ${summarise(steps, MAX_LISTED_STEPS, done).join('; ')}`);
}

export function sourceOf({ tool, command }: Header): string {
  if (!command) return inert(tool);
  const isLong = command.length > MAX_COMMAND_CHARACTERS;
  return inert(`command \`${command.slice(0, MAX_COMMAND_CHARACTERS)}${isLong ? '…' : ''}\``);
}

export function describeUndone(steps: readonly StepOutline[], brief: boolean): string[] {
  return summarise(steps.toReversed(), brief ? MAX_LISTED_STEPS : MAX_UNDONE_STEPS, undone).map(inert);
}

export function describeDiff({ path, status, from, diff, note }: FileDiff): string[] {
  const verb = { added: 'restore', changed: 'restore', removed: 'remove', moved: `move ${from} back to` }[status];
  return [inert(`Would ${verb} ${path}${note ? ` (${note})` : ''}`), ...(diff ? diff.slice(0, -1).split('\n') : [])];
}

/** Folders that came or went along the way go without saying. */
export function mainSteps<S extends StepOutline>(steps: readonly S[]): readonly S[] {
  const incidental = (step: StepOutline) =>
    step.kind === 'mkdir' ||
    (step.kind === 'replace' && !(step.before && step.after) && (step.before ?? step.after)?.kind === 'directory');
  const main = steps.filter((step) => !incidental(step));
  return main.length > 0 ? main : steps;
}

function summarise(steps: readonly StepOutline[], limit: number, phrase: (step: StepOutline) => string): string[] {
  const shown = mainSteps(steps);
  const more = shown.length > limit ? [`and ${shown.length - limit} more`] : [];
  return [...shown.slice(0, limit).map(phrase), ...more];
}

function done(step: StepOutline): string {
  if (step.kind === 'mkdir') return `made the folder ${step.path}`;
  if (step.kind === 'append') return `appended to ${step.path}`;
  if (step.kind === 'move') return `moved ${step.from} to ${step.path}`;
  return `${{ added: 'created', removed: 'deleted', changed: 'changed', moved: 'moved' }[statusOf(step)]} ${step.path}`;
}

function undone(step: StepOutline): string {
  if (step.kind === 'move') return `Moved ${step.path} back to ${step.from}`;
  return `${statusOf(step) === 'added' ? 'Removed' : 'Restored'} ${step.path}`;
}
