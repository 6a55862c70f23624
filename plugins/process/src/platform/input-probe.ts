import { attempt } from '../attempt';
import { activityOf, targetOf, type Activity } from './blocked-call';
import { numbersIn, readText } from './proc';

/** A tree with more threads than this is a build or a browser, and looking at them all would slow the server. */
const MAX_THREADS = 512;

/** A thread that would take input now. */
interface Reader {
  /** `reading` can end only through input. `polling` can also end in other ways. */
  readonly state: 'reading' | 'polling';
  readonly pid: number;
  /** Changes whenever the thread has woken and gone back to sleep. */
  readonly stamp: string;
  /** Something else in the tree is running, or will go on by itself. */
  readonly othersActive: boolean;
  /** Something else computes or waits for a socket. */
  readonly othersBusy: boolean;
  /** Some build tools keep a side thread reading all the time that they work. */
  readonly isMainThread: boolean;
  readonly watchesOnlyInput: boolean;
  /** It also waits for a timer or a socket. */
  readonly expectsMore: boolean;
}

export type InputState = Reader | { readonly state: 'busy' | 'unknown' };

/** Asks Linux whether any of these processes is blocked on the input, which goes by one of `inputNames`. */
export function probeInput(pids: readonly number[], inputNames: readonly string[]): InputState {
  const threads = pids.flatMap((pid) => (attempt(() => numbersIn(`${pid}/task`)) ?? []).map((id) => ({ pid, id })));
  if (threads.length > MAX_THREADS) return { state: 'unknown' };
  const seen = threads.map(({ pid, id }) => {
    const activity = activityOf(pid, id);
    const targets = descriptorsOf(activity).map((fd) => targetOf(pid, fd));
    return { pid, id, activity, targets, wantsInput: targets.some((target) => inputNames.includes(target)) };
  });
  const readers = seen.filter(({ wantsInput }) => wantsInput);
  const reader = readers.findLast(({ activity }) => activity.kind === 'read') ?? readers.at(-1);
  if (!reader) return { state: seen.some(({ activity }) => activity.kind === 'unknown') ? 'unknown' : 'busy' };

  const { pid, id, activity, targets } = reader;
  const timed = activity.kind === 'poll' && activity.timed;
  const watchesOnlyInput = targets.every((target) => inputNames.includes(target));
  const isSocket = (target: string) => target.startsWith('socket:') && !inputNames.includes(target);
  const others = seen.filter((other) => other !== reader);
  const switches = /^voluntary_ctxt_switches:\s*(\d+)/m.exec(attempt(() => readText(`${pid}/task/${id}/status`)) ?? '');
  return {
    state: watchesOnlyInput && !timed ? 'reading' : 'polling',
    pid,
    stamp: `${id}:${switches?.[1]}`,
    othersActive: others.some((other) => isActive(other.activity, other.targets)),
    isMainThread: id === pid,
    othersBusy: others.some((other) => other.activity.kind === 'running' || other.targets.some(isSocket)),
    watchesOnlyInput,
    expectsMore: timed || targets.some(isSocket),
  };
}

function descriptorsOf(activity: Activity): readonly number[] {
  if (activity.kind === 'read') return [activity.fd];
  return activity.kind === 'poll' ? activity.fds : [];
}

function isActive(activity: Activity, targets: readonly string[]): boolean {
  const waitsOnPipes = targets.length > 0 && targets.every((target) => /^(pipe:|anon_inode:\[eventfd)/.test(target));
  if (activity.kind === 'read') return !waitsOnPipes;
  if (activity.kind === 'poll') return activity.timed || !waitsOnPipes;
  return activity.kind !== 'passive';
}
