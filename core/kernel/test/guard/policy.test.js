import { describe, expect, test } from 'vitest';
import { objectLayer } from '../../src/config/layers';
import { guardWith, lines } from './support.js';

// These lines are only read, never run.
const sorted = (guard, all) => Object.fromEntries(all.map((line) => [line, guard.verdict(line)]));
const expectAll = (guard, verdict, all) =>
  expect(sorted(guard, all)).toEqual(Object.fromEntries(all.map((line) => [line, verdict])));

describe('a rule on a command and its arguments', () => {
  const commandRules = [
    { command: 'git push --force', action: 'deny' },
    { command: 'tool -ab', action: 'deny' },
    { command: 'tool say "two words"', action: 'deny' },
  ];
  const guard = guardWith({ commandRules });

  test('matches wherever its options stand', () => {
    expectAll(
      guard,
      'deny',
      lines`
      git push --force
      git push origin --force
      git push --force origin main
      git -C x push --force
      git --no-pager -c a=b --git-dir=x push -v --force
      /usr/bin/git "push" --forc
      git -c alias.p='push --force' p
      f=--force; env git push $f
      git push {--force,origin}
      tool -ba x
      tool x -b -c -a
      tool say 'two words'
    `,
    );
  });

  test('does not match another subcommand, option or operand', () => {
    expectAll(
      guard,
      'allow',
      lines`
      git push
      git push --force-with-lease
      git fetch --force
      git commit -m push --force
      git commit -m 'git push --force'
      git push -- --force
      git push; git add --force x
      tool -a
      tool say two words
    `,
    );
  });

  test('does not know the other spellings of an option', () => {
    expectAll(guard, 'allow', ['git push -f', 'git push origin +main']);
  });

  test('treats an unknown argument as it does an unknown name', () => {
    expectAll(guard, 'allow', ['git push origin "$BRANCH"', 'git $VERB']);
    expectAll(guard, 'deny', ['git push $(other --force)', '$GIT push --force']);
    const strict = guardWith({ commandRules, strictCommands: true });
    expectAll(strict, 'deny', ['git push origin "$BRANCH"', 'git $VERB']);
    expectAll(strict, 'allow', ['git commit -m "$MESSAGE"', 'git push origin "topic/$NAME"']);
  });
});

test('the strictest match wins, whatever the order', () => {
  const commandRules = [
    { command: 'mark', action: 'allow' },
    { command: 'git push origin', action: 'allow' },
    { command: 'git push', action: 'ask' },
    { command: 'git push --force', action: 'deny' },
  ];
  for (const rules of [commandRules, commandRules.toReversed()]) {
    const guard = guardWith({ commandRules: rules });
    expectAll(guard, 'deny', ['mark', 'git push origin --force', 'git push; mark']);
    expectAll(guard, 'ask', ['git push origin']);
    expectAll(guard, 'allow', ['git status']);
  }
});

describe('an allowlist', () => {
  const guard = guardWith({ allowedCommands: ['ls', 'git status', 'timeout', 'npx tsc', './run.sh', 'mark'] });

  test('passes its entries and the builtins that start nothing', () => {
    expectAll(
      guard,
      'allow',
      lines`
      ls -l | ls
      /bin/ls
      cd src && git status -s; echo done
      git -C src --no-pager status
      export A=1; [ -d a ] && timeout 5 ls
      f() { ls; }; f
      npx tsc --noEmit
      ./run.sh a
    `,
    );
  });

  test('refuses all else, in wrappers too, and does not lift the blocklist', () => {
    expectAll(
      guard,
      'deny',
      lines`
      cat a
      git log
      git -c core.fsmonitor=ls status
      ls $(cat a)
      timeout 5 cat a
      env ls
      eval cat a
      command cat a
      source a.sh
      npx other
      mark
    `,
    );
  });

  test('is not met by another file with an allowed name', () => {
    expectAll(guard, 'deny', [
      './ls',
      '/tmp/ls',
      'ls.sh',
      'other/run.sh',
      'PATH=. ls',
      'export LD_PRELOAD=a.so; ls',
      'hash -p ./x ls',
    ]);
    expect(guard.verdict('ls', { env: { PATH: '.' } })).toBe('deny');
    expect(guard.verdict('ls', { shell: './bash' })).toBe('deny');
    expect(guard.verdict('ls', { shell: 'python3' })).toBe('deny');
    expect(guard.verdict('[IO.File]::Exists("a")', { shell: 'pwsh' })).toBe('deny');
  });

  test('grows by allow rules, unless a policy or a project has set it', () => {
    const settings = { allowedCommands: ['ls'], commandRules: [{ command: 'git log', action: 'allow' }] };
    expect(guardWith(settings).verdict('git log -1')).toBe('allow');
    for (const role of ['policy', 'project']) {
      const layers = [objectLayer('a file', { allowedCommands: ['ls'] }, role)];
      expect(guardWith(settings, { layers }).verdict('git log -1')).toBe('deny');
    }
  });
});

test("a plugin's rule sees each command, and refuses if it fails", () => {
  const seen = [];
  const command = (found) => {
    seen.push(found);
    if (found.name === 'broken') throw new Error('oops');
    return found.name === 'deploy' ? { action: 'ask', reason: 'It is Friday.' } : undefined;
  };
  const guard = guardWith({}, { rules: [{ name: 'fridays', command }] });
  expect(guard.examine('env bin/deploy now "$X"').objections).toMatchObject([
    { action: 'ask', detail: 'It is Friday.' },
  ]);
  expect(seen).toContainEqual({ name: 'deploy', args: ['now', undefined] });
  expect(guard.verdict('broken')).toBe('deny');
});
