import { homedir } from 'node:os';

/** Only variables that name folders: a path shows in replies, and any other might hold a secret. */
const WINDOWS_FOLDERS =
  /^(userprofile|home|appdata|localappdata|temp|tmp|public|programdata|programfiles|programfiles\(x86\)|systemdrive|systemroot|windir|onedrive\w*)$/i;

/** Expands a leading variable as a shell would. Taken literally, it would make a folder of that name. */
export function expandLeadingVariable(path: string, invalid: (why: string) => Error): string {
  const windows = process.platform === 'win32';
  const home = windows ? /^\$(HOME|\{HOME\})(?=$|[\\/])/i : /^\$(HOME|\{HOME\})(?=$|\/)/;
  if (home.test(path)) return path.replace(home, () => homedir());
  if (!windows) return path;
  return path.replace(/^(?:%([\w()]+)%|\$env:(\w+))(?=$|[\\/])/i, (written, cmdName?: string, ownName?: string) => {
    const name = cmdName ?? ownName ?? '';
    const value = WINDOWS_FOLDERS.test(name) ? process.env[name] : undefined;
    if (value) return value;
    throw invalid(`${written} is not expanded. Write the folder out, or put .\\ before a name that is meant literally`);
  });
}
