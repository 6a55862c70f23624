import { INHERITED, joined, UNKNOWN, type Texts } from '../text';
import type { Scope } from '../reading';

const BLANK = /(?:[^\S\r\n]|`\r?\n|`\r|<#[^]*?#>|#[^\r\n]*)+/y;
const VARIABLE = /\$(?:\{[^}]*\}|(?:\w+:(?=\w))?[\w?]+|[$^])/y;
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t' };

export const variableKey = (source: string): string =>
  source
    .replace(/^\$\{?(?:(?:global|script|local|private):)?|\}$/gi, '')
    .toLowerCase()
    .replace(/^env:(.*)/, (_all, name: string) => name.toUpperCase());

/** The characters of PowerShell: blanks, comments, strings, variables and bare words. */
export abstract class Scanner {
  protected at = 0;
  /** The code ended inside a string or a bracket. */
  protected cutShort = false;
  /** Inside a script block, which may run at any later time, only the variables that it has set itself are known. */
  protected setInBlock: Set<string> | undefined;
  protected readonly code: string;

  constructor(
    protected readonly scope: Scope,
    code: string,
  ) {
    // PowerShell takes typographic quotes and dashes for the plain ones.
    this.code = code
      .replace(/[‘’‚‛]/g, "'")
      .replace(/[“”„]/g, '"')
      .replace(/[–—―]/g, '-');
  }

  /** Reads statements up to and including `closer`. */
  protected abstract group(closer: string): Texts;

  protected take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.code)?.[0];
    this.at += found?.length ?? 0;
    return found;
  }

  protected sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    return pattern.test(this.code);
  }

  protected skipBlanks(): void {
    this.scope.reading.spend();
    this.take(BLANK);
    if (this.take(/<#[^]*/y)) this.cutShort = true;
  }

  protected string(): Texts | undefined {
    if (this.take(/@'[^\S\r\n]*(?=[\r\n])/y))
      return [
        this.until(/[^]*?[\r\n]'@/y)
          .slice(0, -2)
          .trim(),
      ];
    if (this.take(/@"[^\S\r\n]*(?=[\r\n])/y)) return this.expandable(/[\r\n]"@/y);
    if (this.take(/'/y))
      return [
        this.until(/(?:[^']|'')*'(?!')/y)
          .slice(0, -1)
          .replaceAll("''", "'"),
      ];
    return this.take(/"/y) ? this.expandable(/"(?!")/y) : undefined;
  }

  protected variable(): Texts | undefined {
    if (this.take(/\$\(/y)) return this.group(')');
    const source = this.take(VARIABLE);
    if (source === undefined) return undefined;
    const name = variableKey(source);
    const values = this.scope.variables.get(name);
    const isSetElsewhere = this.setInBlock?.has(name) === false || /^\$(_|args|input|psitem|[$^])$/i.test(source);
    return isSetElsewhere ? [...values.filter((value) => value !== INHERITED), UNKNOWN] : values;
  }

  /** A word outside quotes, which may have quoted parts. */
  protected bareWord(): Texts {
    let values: Texts = [''];
    for (;;) {
      const plain = this.take(/[^\s;|&(){},'"`$]+/y) ?? this.escape();
      const piece = plain === undefined ? (this.string() ?? this.variable() ?? (this.take(/\$/y) && ['$'])) : [plain];
      if (!piece) return values;
      values = joined(values, piece);
    }
  }

  private expandable(end: RegExp): Texts {
    let values: Texts = [''];
    while (this.take(end) === undefined) {
      if (this.at >= this.code.length) {
        this.cutShort = true;
        break;
      }
      this.scope.reading.spend();
      const text = this.take(/[^"`$\r\n]+/y) ?? this.escape();
      const piece = text === undefined ? this.variable() : [text];
      values = joined(values, piece ?? [(this.take(/""|`?[^]/y) ?? '').slice(-1)]);
    }
    return values;
  }

  private escape(): string | undefined {
    const code = this.take(/`(?:u\{[\da-f]{1,5}\}|[^\r\n])/iy)?.slice(1);
    if (code === undefined || code.length === 1) return code && (ESCAPES[code] ?? code);
    return String.fromCodePoint(parseInt(code.slice(2), 16));
  }

  private until(rest: RegExp): string {
    const text = this.take(rest);
    if (text === undefined) this.cutShort = true;
    return text ?? this.take(/[^]*/y) ?? '';
  }
}
