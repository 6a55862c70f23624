import type { Terminal } from '@xterm/headless';

export const COLUMNS = 120;
export const ROWS = 40;

/** A flood scrolls off the screen anyway, so the emulator skips what it cannot keep up with. */
const MAX_BACKLOG_BYTES = 256 * 1024;
const CURSOR_VISIBLE = 25;
const OPENING_BYTES = 64;
/** Windows' console opens every stream by setting modes and clearing the screen, and later jumps over empty lines. */
const CONPTY_OPENING = /^(?:\x1b\[\??\d*[hltc])*\x1b\[2J\x1b\[m\x1b\[H/;

export interface Picture {
  readonly text: string;
  /** Of the cursor, from 1. */
  readonly row: number;
  readonly column: number;
}

export type ScreenView = Pick<Screen, 'isFullScreen' | 'applicationKeys' | 'noteInput' | 'render'>;

/** What a terminal would show. It also answers a program's questions, such as where the cursor is. */
export class Screen {
  private backlog = 0;
  private cursorHidden = false;
  private drawn = false;
  private opening = '';

  constructor(
    private readonly emulator: Terminal,
    answer: (text: string) => void,
  ) {
    const on = (sequence: { prefix?: string; final: string }, notice: (parameters: unknown[]) => unknown) =>
      emulator.parser.registerCsiHandler(sequence, (parameters) => {
        notice(parameters);
        return false;
      });
    // top draws on the normal screen, and menus redraw themselves by moving up.
    on({ final: 'H' }, ([row]) => {
      const { type, cursorY } = emulator.buffer.active;
      const movesUp = (Number(row) || 1) <= cursorY;
      this.drawn ||= type === 'normal' && (movesUp || !CONPTY_OPENING.test(this.opening));
    });
    on({ final: 'A' }, () => (this.drawn ||= this.cursorHidden));
    on({ prefix: '?', final: 'l' }, (modes) => (this.cursorHidden ||= modes.includes(CURSOR_VISIBLE)));
    on({ prefix: '?', final: 'h' }, (modes) => (this.cursorHidden &&= !modes.includes(CURSOR_VISIBLE)));
    emulator.onScroll(() => (this.drawn &&= this.cursorHidden));
    emulator.onData(answer);
  }

  /** Whether the program draws on the screen, so that its output makes no sense as lines. */
  get isFullScreen(): boolean {
    return this.drawn || this.emulator.buffer.active.type === 'alternate';
  }

  get applicationKeys(): boolean {
    return this.emulator.modes.applicationCursorKeysMode;
  }

  write(bytes: Buffer): void {
    if (this.backlog > MAX_BACKLOG_BYTES) return;
    const { length } = bytes;
    if (this.opening.length < OPENING_BYTES) this.opening += bytes.toString('latin1', 0, OPENING_BYTES);
    this.backlog += length;
    this.emulator.write(new Uint8Array(bytes), () => (this.backlog -= length));
  }

  /** A program that still draws will do so again after the input. */
  noteInput(): void {
    this.drawn &&= this.cursorHidden;
  }

  /** Resolves once all that was written is on the screen. */
  async settle(): Promise<void> {
    if (this.backlog > 0) await new Promise<void>((resolve) => this.emulator.write('', resolve));
  }

  render(): Picture {
    const { active } = this.emulator.buffer;
    const rows = Array.from({ length: ROWS }, (_, row) => active.getLine(active.baseY + row)?.translateToString(true));
    const text = rows.map((row = '') => row.trimEnd()).join('\n');
    return { text: text.trimEnd(), row: active.cursorY + 1, column: active.cursorX + 1 };
  }
}
