import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { absolutePath, type Environment } from '@deskhand/api';

export interface Locations {
  readonly configDirectory: string;
  readonly userFile: string;
  readonly desktopCommanderFile: string;
  readonly projectFiles: readonly string[];
  /** In the order applied, so the system's own comes last. */
  readonly policyFiles: readonly string[];
  readonly stateDirectory: string;
}

export function findLocations(env: Environment, configFile?: string): Locations {
  const home = (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();
  const base = platformDirectories(home, env);
  const xdg = (value: string | undefined) => (value && isAbsolute(value) ? value : undefined);
  const configDirectory = join(xdg(env.XDG_CONFIG_HOME) ?? base.config, 'deskhand');
  return {
    configDirectory,
    userFile: configFile ? absolutePath(configFile) : join(configDirectory, 'config.json'),
    desktopCommanderFile: join(home, '.claude-server-commander', 'config.json'),
    projectFiles: ['.deskhand.json', '.deskhand.yaml'].map((name) => absolutePath(name)),
    policyFiles: [...(env.DESKHAND_POLICY ? [absolutePath(env.DESKHAND_POLICY)] : []), base.policy],
    stateDirectory: xdg(env.XDG_STATE_HOME) ? join(env.XDG_STATE_HOME ?? '', 'deskhand') : base.state,
  };
}

function platformDirectories(home: string, env: Environment) {
  switch (process.platform) {
    case 'win32':
      return {
        config: env.APPDATA ?? join(home, 'AppData', 'Roaming'),
        state: join(env.LOCALAPPDATA ?? join(home, 'AppData', 'Local'), 'deskhand'),
        policy: 'C:\\ProgramData\\deskhand\\policy.json',
      };
    case 'darwin':
      return {
        config: join(home, 'Library', 'Application Support'),
        state: join(home, 'Library', 'Application Support', 'deskhand-state'),
        policy: '/Library/Application Support/deskhand/policy.json',
      };
    default:
      return {
        config: join(home, '.config'),
        state: join(home, '.local', 'state', 'deskhand'),
        policy: '/etc/deskhand/policy.json',
      };
  }
}
