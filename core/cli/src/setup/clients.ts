import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Environment } from '@deskhand/api';
import { jsonFormat } from './json-format';
import type { ServerListFormat } from './server-list';
import { tomlFormat } from './toml-format';

/** A program that starts MCP servers, and the per-user file that lists them. */
export interface McpClient {
  readonly id: string;
  readonly name: string;
  readonly file: string;
  readonly format: ServerListFormat;
  /** Whether it has left its file or folder on this machine. */
  readonly found: boolean;
}

export function knownClients(env: Environment): McpClient[] {
  const home = homedir();
  const apps = applicationData(home, env);
  const untyped = jsonFormat('mcpServers');
  const typed = jsonFormat('mcpServers', { type: 'stdio' });
  const client = (id: string, name: string, file: string, format: ServerListFormat, folder = dirname(file)) => ({
    id,
    name,
    file,
    format,
    found: existsSync(file) || existsSync(folder),
  });
  const claudeDesktop = join(packagedClaudeFolder(env) ?? join(apps, 'Claude'), 'claude_desktop_config.json');
  const claudeCode = join(env.CLAUDE_CONFIG_DIR || home, '.claude.json');
  return [
    client('claude-desktop', 'Claude Desktop', claudeDesktop, untyped),
    client('claude-code', 'Claude Code', claudeCode, typed, env.CLAUDE_CONFIG_DIR || join(home, '.claude')),
    client('cursor', 'Cursor', join(home, '.cursor', 'mcp.json'), typed),
    client('vscode', 'VS Code', join(apps, 'Code', 'User', 'mcp.json'), jsonFormat('servers', { type: 'stdio' })),
    client('codex', 'Codex', join(env.CODEX_HOME || join(home, '.codex'), 'config.toml'), tomlFormat),
    client('gemini', 'Gemini CLI', join(env.GEMINI_CLI_HOME || home, '.gemini', 'settings.json'), untyped),
  ];
}

function applicationData(home: string, env: Environment): string {
  if (process.platform === 'win32') return env.APPDATA || join(home, 'AppData', 'Roaming');
  if (process.platform === 'darwin') return join(home, 'Library', 'Application Support');
  return env.XDG_CONFIG_HOME || join(home, '.config');
}

/** Installed as a Windows app package, Claude Desktop reads a private copy of its folder in APPDATA. */
function packagedClaudeFolder(env: Environment): string | undefined {
  if (process.platform !== 'win32' || !env.LOCALAPPDATA) return undefined;
  const packages = join(env.LOCALAPPDATA, 'Packages');
  return (existsSync(packages) ? readdirSync(packages) : [])
    .filter((name) => name.startsWith('Claude_'))
    .map((name) => join(packages, name, 'LocalCache', 'Roaming', 'Claude'))
    .find((folder) => existsSync(folder));
}
