import type { WatchedCommand } from '@deskhand/api';

const MAX_LINES = 10;

interface Item {
  /** The commands that it is about. */
  readonly commands: readonly WatchedCommand[];
  readonly line: (reader: WatchedCommand) => string;
}

/** Lines that wait for a reply to carry them. */
export class News {
  private items: Item[] = [];

  add(command: WatchedCommand, line: string): void {
    this.items.push({ commands: [command], line: () => line });
  }

  /** `background`: one of the commands ran with no call waiting for it, so others had time to write too. */
  addChange(commands: readonly WatchedCommand[], background: boolean, what: string): void {
    this.items.push({ commands, line: (reader) => `Files${blame(commands, reader, background)}: ${what}` });
  }

  /** A line about a command that a call is waiting for is left for that call's reply. */
  take(reader: WatchedCommand, isAwaited: (command: WatchedCommand) => boolean): string[] {
    const due = this.items.filter(({ commands }) => commands.includes(reader) || !commands.some(isAwaited));
    this.items = this.items.filter((item) => !due.includes(item));
    const earlier =
      due.length > MAX_LINES ? [`Files: ${due.length - MAX_LINES} earlier changes are on record too.`] : [];
    return [...earlier, ...due.slice(-MAX_LINES).map((item) => item.line(reader))];
  }
}

function blame(commands: readonly WatchedCommand[], reader: WatchedCommand, background: boolean): string {
  const others = commands.filter((command) => command !== reader).map(({ pid }) => `PID ${pid ?? '?'}`);
  const outside = background ? ['an outside program'] : [];
  if (!commands.includes(reader)) return `, by ${[...others, ...outside].join(' or ')}`;
  return others.length > 0 || background ? ` (${[...others, ...outside].join(' or ')} may share the blame)` : '';
}
