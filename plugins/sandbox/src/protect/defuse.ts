import type { CarefulWriter } from './disk';
import { commentOut, configLines, type ConfigLine } from './git-config';
import type { Trigger } from './triggers';

const MAX_KEYS_NAMED = 5;

export function fingerprintsOf({ fingerprint, config }: Trigger): string[] {
  return config === undefined ? [fingerprint] : configLines(config).map((line) => line.fingerprint);
}

/** Makes what is not trusted harmless, and deletes nothing. Says what it did, if anything. */
export function defuse(trigger: Trigger, trusted: ReadonlySet<string>, writer: CarefulWriter): string | undefined {
  const { path, fingerprint, config } = trigger;
  const setAside = () => {
    const name = writer.setAside(path);
    return name && `renamed ${path} to ${name}`;
  };
  if (config === undefined) return trusted.has(fingerprint) ? undefined : setAside();

  // Git itself points a submodule at its working tree.
  const isSubmoduleTree = ({ key }: ConfigLine) => key === 'core.worktree' && path.includes('/modules/');
  const keeps = (line: ConfigLine) =>
    line.isHarmless || trusted.has(line.fingerprint) || (isSubmoduleTree(line) && !line.text.includes('\\'));
  const { text, blocked } = commentOut(config, keeps);
  if (blocked.length === 0) return undefined;
  try {
    writer.rewrite(path, config, text);
    return `commented out ${[...new Set(blocked)].slice(0, MAX_KEYS_NAMED).join(', ')} in ${path}`;
  } catch {
    return setAside();
  }
}
