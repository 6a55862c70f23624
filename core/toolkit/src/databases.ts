import fs from 'node:fs';

const SIDE_FILE = /-(wal|shm|journal)$/;
const DATABASE = /\.(db3?|sqlite3?|s3db|sl3|duckdb)$/i;
/** How each file starts, in hex. The side files tell even if the database is gone or encrypted. */
const HEADERS = {
  '': Buffer.from('SQLite format 3\0').toString('hex'),
  '-wal': '377f068',
  '-journal': 'd9d505f920a163d7',
};
/** The side files that can hold part of a database's data. */
export const DATA_SIDE_FILES = ['-wal', '-journal'] as const;
const HEADER_BYTES = 16;
const MIN_PAGE_BYTES = 512;

/** The SQLite database that a path is, or is a side file of, going by its name. */
export function databaseByName(path: string): string | undefined {
  return SIDE_FILE.test(path) ? path.replace(SIDE_FILE, '') : DATABASE.test(path) ? path : undefined;
}

/**
 * Returns a function like `databaseByName` that also knows a database of any other name: by the headers on the disk,
 * or by a write-ahead log among the `paths` of a change.
 */
export function databaseFinder(paths: Iterable<string>, mayRead: (path: string) => boolean = () => true) {
  const changed = new Set(paths);
  const known = new Map<string, boolean>();
  const hasHeader = (path: string) =>
    Object.entries(HEADERS).some(([suffix, header]) => startOf(path + suffix, !suffix, mayRead)?.startsWith(header));
  return (path: string): string | undefined => {
    const named = databaseByName(path);
    if (!named && !known.has(path)) known.set(path, changed.has(`${path}-wal`) || hasHeader(path));
    return named ?? (known.get(path) ? path : undefined);
  };
}

/** False if content of this size cannot be a database, even an encrypted one. */
export const isWholePages = (size: number) => size % MIN_PAGE_BYTES === 0;

/** A database and the side files that it may have. They are restored together or not at all. */
export const databaseFiles = (database: string) => ['', '-wal', '-shm', '-journal'].map((suffix) => database + suffix);

function startOf(path: string, isDatabase: boolean, mayRead: (path: string) => boolean): string | undefined {
  let fd: number | undefined;
  try {
    const stats = fs.lstatSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size === 0 || (isDatabase && !isWholePages(stats.size))) return undefined;
    if (!mayRead(path)) return undefined;
    const start = Buffer.alloc(HEADER_BYTES);
    fs.readSync((fd = fs.openSync(path, 'r')), start);
    return start.toString('hex');
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) fs.closeSync(fd);
  }
}

/** Whether content starts as a SQLite database does. */
export const startsAsDatabase = (bytes: Uint8Array | undefined) =>
  bytes?.[0] === 0x53 && Buffer.from(bytes.subarray(0, HEADER_BYTES)).toString('hex') === HEADERS[''];

/** Whether SQLite would apply this side file, which is not empty, to the database beside it. */
export function isPendingSideFile(
  database: string,
  suffix: (typeof DATA_SIDE_FILES)[number],
  mayRead: (path: string) => boolean,
) {
  const start = startOf(database + suffix, false, mayRead);
  // A journal that is kept between transactions has its header zeroed.
  if (suffix === '-journal' && start && /^0+$/.test(start)) return false;
  return DATABASE.test(database) || !!start?.startsWith(HEADERS[suffix]);
}
