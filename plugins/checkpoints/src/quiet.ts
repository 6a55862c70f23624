import { watch, type FSWatcher } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';

/** Watches are shared by all of a user's programs, and dev servers need them too. */
const MAX_WATCHES = 1000;

/** Tells that nothing has happened in a project since its last scan, which spares the scan before a command. */
export class Quiet {
  private readonly watchers = new Map<string, FSWatcher>();
  private state: 'disturbed' | 'watching' | 'unable';

  constructor(able: boolean) {
    this.state = able ? 'disturbed' : 'unable';
  }

  /** For the start of a whole scan, which must then `add` each folder before it lists it. */
  restart(): void {
    if (this.state === 'disturbed') this.state = 'watching';
  }

  add(folder: string): void {
    if (this.state !== 'watching' || this.watchers.has(folder)) return;
    if (this.watchers.size === MAX_WATCHES) return this.stop('unable');
    const disturbed = () => this.state === 'watching' && this.stop('disturbed');
    try {
      this.watchers.set(folder, watch(folder, { persistent: false }, disturbed).on('error', disturbed));
    } catch {
      this.stop('disturbed');
    }
  }

  async holds(): Promise<boolean> {
    // Events that are already queued arrive within a whole turn of the event loop.
    for (let turn = 0; turn < 2 && this.state === 'watching'; turn++) await nextTurn();
    return this.state === 'watching';
  }

  stop(state: 'disturbed' | 'unable'): void {
    this.state = state;
    for (const watcher of this.watchers.values()) watcher.close();
    this.watchers.clear();
  }
}
