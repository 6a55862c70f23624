const DEVICE_NAME = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\..*)?$/i;

/** Turns `C:`, `/c/Users`, `/C:/Users`, `\\?\C:\Users` and `\\?\UNC\host\share` into the usual forms. */
export function usualWindowsForm(path: string): string {
  return path
    .replace(/^[a-z]:$/i, '$&/')
    .replace(/^\/([a-z]):?(\/|$)/i, '$1:/')
    .replaceAll('/', '\\')
    .replace(/^\\\\[?.]\\UNC\\/i, '\\\\')
    .replace(/^\\\\[?.]\\(?=[a-z]:\\)/i, '');
}

/** Why an absolute Windows path is no ordinary file name. Each of these would be a way around a denied name. */
export function windowsPathProblem(absolute: string): string | undefined {
  if (/^\\\\[?.]\\/.test(absolute)) return 'it is a device path';
  for (const name of absolute.replace(/^([a-z]:|\\\\[^\\]+\\[^\\]+)/i, '').split('\\')) {
    if (DEVICE_NAME.test(name)) return `"${name}" is the name of a device`;
    if (name.includes(':')) return `the colon in "${name}" would open an alternate data stream`;
    if (/[. ]$/.test(name)) return `Windows drops the dot or space at the end of "${name}"`;
  }
  return undefined;
}
