import type { Job } from './job';

export const MAX_DECODED_FILE_BYTES = 20_000_000;

export async function decodeFile({ query, scope, services: { files } }: Job, path: string) {
  return files.decode(await files.read(scope.real(path), MAX_DECODED_FILE_BYTES), query.encoding);
}
