import { expect, test } from 'vitest';
import { needs } from '../../../../test/support/programs.js';
import { chooser, guardWith, standIn } from './support.js';

// GUARD_SEED and GUARD_LINES choose another or a longer run.
const SEED = Number(process.env.GUARD_SEED ?? 1);
const LINES = Number(process.env.GUARD_LINES ?? 600);

const single = (code) => `'${code.replaceAll("'", `'\\''`)}'`;
const double = (code) => `"${code.replace(/["$`\\]/g, '\\$&')}"`;
const ansi = (code) =>
  `$'${code.replace(/[\\'\nm]/g, (own) => `\\x${own.charCodeAt(0).toString(16).padStart(2, '0')}`)}'`;

/** Lines built from harmless parts, in which the stand-in is run or only mentioned. */
function generator(seed) {
  const { pick, below } = chooser(seed);
  let names = 0;
  const quote = (code) => pick([single, single, double, ansi])(code);
  const letters = () =>
    'mark'.replace(/./g, (own) => pick([own, own, own, `\\${own}`, `'${own}'`, `"${own}"`, ansi(own), `${own}""`]));
  const name = () =>
    pick([
      letters,
      letters,
      () => `bin/${letters()}`,
      () => `"$PWD"/bin/${letters()}`,
      () => pick(['bin/m*k', 'bin/?ark', '{mark,a}', 'ma{r,x}k']),
    ])();
  const wrapper = () =>
    pick(['env', 'env -u X A=1', 'nice -n 1', 'timeout -k 1 50', 'nohup', 'stdbuf -oL', 'setsid -w']);
  const wrapped = (words) => Array.from({ length: below(3) }).reduce((inner) => `${wrapper()} ${inner}`, words);
  const simple = (id) =>
    pick([
      () => wrapped(name()),
      () => `A=1 command ${wrapped(name())} 2>/dev/null`,
      () => `v${id}=${letters()}; ${wrapped(`$v${id}`)}`,
      () => `v${id}=ma; v${id}+=rk; "\${v${id}}"`,
      () => `v${id}=(env ${letters()}); "\${v${id}[@]}"`,
      () => `for v${id} in true ${letters()}; do $v${id}; done`,
      () => `g${id}() { "$@"; }; g${id} ${wrapped(name())}`,
      () => `echo a | xargs ${wrapped(name())}`,
      () => `find . -maxdepth 0 -exec ${wrapped(name())} {} +`,
      () => `$(echo ${letters()})`,
      () => wrapped(`echo ${name()}`),
      () => `true ${letters()}`,
      () => `v${id}=${letters()}; echo $v${id}`,
    ])();
  const context = (code, id) =>
    pick([
      () => `true; ${code}`,
      () => `# it's a comment\n${code}`,
      () => `true && { ${code}\n}`,
      () => `false || ( ${code}\n)`,
      () => `true | { ${code}\n}`,
      () => `{ ${code}\n} & wait`,
      () => `if true; then ${code}\nfi`,
      () => `while :; do ${code}\nbreak; done`,
      () => `case a in (b) ;; (a) ${code}\n;; esac`,
      () => `f${id}() { ${code}\n}; f${id}`,
      () => `echo $( ${code}\n)`,
      () => `: "a \${u:-$( ${code}\n)}"`,
      () => `: \`${code.replace(/[$`\\]/g, '\\$&')}\n\``,
      () => `cat <( ${code}\n)`,
      () => `[[ -n $( ${code}\n) ]]`,
      () => `cat <<E${id}\n$( ${code}\n)\nE${id}`,
      () => `eval ${quote(code)}`,
      () => `c${id}=${quote(code)}; eval "$c${id}"`,
      () => `(trap ${quote(code)} EXIT)`,
      () => wrapped(`bash ${pick(['-c', '+x -c', '--norc -c'])} ${quote(code)}`),
      () => `printf '%s\\n' ${quote(code)} | ${wrapped('bash')}`,
      () => `bash <<< ${quote(code)}`,
      () => `bash <<'E${id}'\n${code}\nE${id}`,
      () => `source <(printf %s ${quote(code)})`,
      () => `echo ${quote(code)}`,
      () => `cat <<'E${id}'\n${code}\nE${id}`,
    ])();
  return () => Array.from({ length: below(5) }).reduce((code) => context(code, names++), simple(names++));
}

test.skipIf(process.platform !== 'linux')(
  'if bash would run the stand-in, the guard refuses',
  { timeout: 90_000 + LINES * 100 },
  async (context) => {
    const [bash] = needs(context, 'bash');
    const space = standIn();
    const guard = guardWith();
    const next = generator(SEED);
    const outcomes = { caught: [], missed: [], passed: [], needless: [] };
    for (let count = 0; count < LINES; count++) {
      const line = next();
      const refused = guard.verdict(line) === 'deny';
      if (await space.runs(bash, line)) outcomes[refused ? 'caught' : 'missed'].push(line);
      else outcomes[refused ? 'needless' : 'passed'].push(line);
    }
    expect(outcomes.missed).toEqual([]);
    expect(outcomes.needless).toEqual([]);
    expect(outcomes.caught.length).toBeGreaterThan(LINES / 2);
    expect(outcomes.passed.length).toBeGreaterThan(LINES / 6);
  },
);
