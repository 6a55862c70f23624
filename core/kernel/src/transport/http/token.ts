import { createHash, timingSafeEqual } from 'node:crypto';
import { errorMessage } from '@deskhand/api';
import { readConfigText } from '../../config/config-text';
import { StartError } from '../../start-error';

const MIN_TOKEN_LENGTH = 16;
const MAKE_ONE = `Make one with: node -p "crypto.randomBytes(32).toString('hex')"`;

/** Returns the test for an `Authorization` header. There is no way to serve without a token. */
export function bearerCheck(tokenFile: string | null): (header: string | undefined) => boolean {
  const token = (process.env.DESKHAND_TOKEN || readTokenFile(tokenFile)).trim();
  // No program that any plugin starts may inherit it.
  delete process.env.DESKHAND_TOKEN;
  if (token.length < MIN_TOKEN_LENGTH || /[^!-~]/.test(token)) {
    throw new StartError(
      `The token must be at least ${MIN_TOKEN_LENGTH} ASCII characters, with no spaces. ${MAKE_ONE}`,
    );
  }
  const expected = digest(token);
  return (header) => timingSafeEqual(expected, digest(/^Bearer +(\S+)$/i.exec(header ?? '')?.[1] ?? ''));
}

function readTokenFile(file: string | null): string {
  if (file === null) {
    throw new StartError(
      `--http is a remote shell, so it needs a token: set DESKHAND_TOKEN or http.tokenFile. ${MAKE_ONE}`,
    );
  }
  try {
    return readConfigText(file).text;
  } catch (error) {
    throw new StartError(`http.tokenFile cannot be read: ${errorMessage(error)}`);
  }
}

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}
