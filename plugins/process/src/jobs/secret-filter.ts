import { secretLines } from '../output/transcript';

const MASK = '[secret]';
const HOLD_MS = 100;

/** Keeps secrets that a program echoes out of the stored log, which later servers read. */
export class SecretFilter {
  /** Here and in `held`, a character stands for a byte. */
  private readonly secrets = new Set<string>();
  private held = '';
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly deliver: (bytes: Buffer) => void) {}

  hide(secret: string): void {
    for (const line of secretLines(secret)) this.secrets.add(Buffer.from(line).toString('latin1'));
  }

  write(bytes: Buffer): void {
    if (this.secrets.size === 0) return this.deliver(bytes);
    clearTimeout(this.timer);
    const text = this.replace(this.held + bytes.toString('latin1'));
    // An echo may come a character at a time, so what could be the start of a secret waits for the rest.
    const cut = Math.min(...[...this.secrets].map((secret) => startOfPartial(text, secret)));
    this.held = text.slice(cut);
    this.deliver(Buffer.from(text.slice(0, cut), 'latin1'));
    if (this.held) this.timer = setTimeout(() => this.flush(), HOLD_MS);
  }

  /** For a screen, which is drawn from the output as it came. */
  masked(text: string): string {
    return Buffer.from(this.replace(Buffer.from(text).toString('latin1')), 'latin1').toString();
  }

  flush(): void {
    if (this.held) this.deliver(Buffer.from(this.held, 'latin1'));
    this.held = '';
  }

  private replace(text: string): string {
    return [...this.secrets].reduce((result, secret) => result.replaceAll(secret, MASK), text);
  }
}

function startOfPartial(text: string, secret: string): number {
  let at = Math.max(0, text.length - secret.length + 1);
  while (at < text.length && !secret.startsWith(text.slice(at))) at++;
  return at;
}
