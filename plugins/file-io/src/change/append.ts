import type { Call, PathInput } from '@deskhand/api';
import type { Context } from '../context';
import { explain } from '../errors';
import { fileSource, findLayout, probeEncoding, readEnd, type Source } from '../lines/source';
import { resolvePath } from '../paths/resolve';
import { withFile } from '../read';
import { encodeExactly, NO_BYTES } from '../text/codec';
import { decode } from '../text/document';
import { fingerprintEnd } from './fingerprint';
import { appendTo } from './in-place';
import { transact } from './transaction';
import { writeDrafts } from './update';

/** How far into a file that starts as plain ASCII an append looks for its encoding. */
const MAX_PROBED_BYTES = 16 * 1024 * 1024;
const LINE_ENDING_SAMPLE_BYTES = 16 * 1024;

export async function append(
  context: Context,
  input: PathInput,
  text: string,
  { encoding }: { encoding?: string | undefined },
  call: Call,
) {
  const { disk } = context;
  const path = await resolvePath(context, input, 'write');
  const asWholeFile = async () => (await decode(NO_BYTES, encoding)).rewrite(text);
  return transact(context, [path], call, async (transaction) => {
    if (!(await disk.lstat(path.real))) {
      await writeDrafts(transaction, [{ path, old: undefined, bytes: await asWholeFile() }]);
      return;
    }
    await withFile(
      disk,
      path,
      async (file, { size }) => {
        const added = size === 0 ? await asWholeFile() : await encodeToFollow(fileSource(file, size), text, encoding);
        const fingerprint = await fingerprintEnd(file, size, added);
        await transaction.announce([{ kind: 'append', path: path.real, previousSize: size, fingerprint }]);
        const patch = { path: path.real, offset: size, before: NO_BYTES, after: added };
        const appending = () => appendTo(disk, transaction.claim, file, patch);
        await transaction
          .perform({ kind: 'resize', path: path.real, oldSize: size }, appending)
          .catch((error: unknown) => {
            throw explain(error, path.absolute);
          });
        context.seen.appended(path.real, added);
      },
      'append',
    );
  });
}

/** The bytes of `text` in the file's encoding, with the ending of the file's last line unless it has CRs of its own. */
async function encodeToFollow(source: Source, text: string, encoding: string | undefined): Promise<Buffer> {
  const layout = await findLayout(source, encoding);
  const matters = layout.undecided && /[^\0-\x7f]/.test(text);
  const codec = (matters && (await probeEncoding(source, 0, MAX_PROBED_BYTES))) || layout.codec;
  const end = codec.decode(await readEnd(source, LINE_ENDING_SAMPLE_BYTES));
  const ending = end[end.lastIndexOf('\n') - 1] === '\r' ? '\r\n' : layout.lineBreak;
  const body = text.replace(/^\ufeff/, '');
  return encodeExactly(codec, body.includes('\r') ? body : body.replaceAll('\n', ending));
}
