import { either, INHERITED, UNKNOWN, type Texts } from './text';

/** The shell fills these from what the line does. */
const SET_BY_SHELL = /^(_|REPLY|OPTARG|MAPFILE|FUNCNAME|BASH_(REMATCH|COMMAND|EXECUTION_STRING|ARGV))$/;

/** Every value that each variable may have at the point being read. Functions and aliases are kept here too. */
export class Variables {
  /** Any assignment may have changed any variable, as after `declare -n`. */
  entangled = false;
  assignments = 0;
  private values = new Map<string, Texts>();
  private readOnly = new Set<string>();
  private readonly branches: Map<string, { before: Texts; all: Texts }>[] = [];

  has(name: string): boolean {
    return this.values.has(name);
  }

  get(name: string): Texts {
    const values = this.values.get(name) ?? [SET_BY_SHELL.test(name) ? UNKNOWN : INHERITED];
    return this.entangled && !name.endsWith('()') ? either(values, [UNKNOWN]) : values;
  }

  set(name: string, values: Texts): void {
    if (name !== '@') this.assignments++;
    const branch = this.branches.at(-1);
    if (branch) {
      const { before, all } = branch.get(name) ?? { before: this.get(name), all: this.get(name) };
      branch.set(name, { before, all: either(all, values) });
    }
    this.values.set(name, this.readOnly.has(name) ? either(this.get(name), values) : values);
  }

  add(name: string, values: Texts): void {
    this.set(name, either(this.get(name), values));
  }

  freeze(name: string): void {
    this.readOnly.add(name);
  }

  /** Reads code that may run in part or not at all. Returns the variables that gained a value. */
  maybe(read: () => void): string[] {
    const branch = new Map<string, { before: Texts; all: Texts }>();
    this.branches.push(branch);
    read();
    this.branches.pop();
    for (const [name, { before, all }] of branch) {
      this.values.set(name, before);
      this.set(name, all);
    }
    return [...branch].filter(([, { before, all }]) => all.length > before.length).map(([name]) => name);
  }

  /** Reads a loop's body until its variables settle. One that keeps changing becomes unknown. */
  repeat(read: () => void): void {
    if (this.maybe(read).length === 0) return;
    const unsettled = this.maybe(read);
    for (const name of unsettled) this.add(name, [UNKNOWN]);
    if (unsettled.length > 0) this.maybe(read);
  }

  /** Lets every variable also have `value`. */
  widen(value: string): this {
    for (const name of this.values.keys()) this.add(name, [value]);
    return this;
  }

  copy(): Variables {
    const copy = new Variables();
    copy.entangled = this.entangled;
    copy.values = new Map(this.values);
    copy.readOnly = new Set(this.readOnly);
    return copy;
  }

  get size(): number {
    return this.values.size;
  }
}
