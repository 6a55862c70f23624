import type { Recovery } from '@deskhand/api';
import { pathsOf } from './entry';
import type { Journal } from './journal';

/** Drops the entry that a killed server would have dropped, which would otherwise stand in the way of the next undo. */
export async function afterRecovery(journal: Journal, { id, outcome }: Recovery): Promise<void> {
  if (outcome === 'partial') return;
  const slots = await journal.slots();
  for (const slot of slots.toReversed()) {
    const header = await journal.header(slot);
    if (header?.change !== id) continue;
    if (outcome === 'not-made') return journal.drop(slot);
    const undone = slots.find((other) => other.id === header.undoes?.at(-1));
    const steps = undone && (await journal.header(undone))?.steps;
    const paths = new Set(pathsOf(header.steps));
    if (undone && steps?.every(({ kind, path }) => kind === 'mkdir' || paths.has(path))) await journal.drop(undone);
    return;
  }
}
