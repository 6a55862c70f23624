import { ToolError } from '@deskhand/api';
import iconv from 'iconv-lite';
import { NO_BYTES, type Codec } from './codec';

/** iconv-lite also has names for things that are no text encodings, or that have shift states. */
const UNSUITABLE = /^(base64|hex|binary|cesu8|utf7|unicode11utf7|_)/;

export function legacyCodec(label: string): Codec {
  const key = label.toLowerCase().replace(/[^a-z0-9]/g, '');
  const name = /^(utf32|ucs4)$/.test(key) ? 'utf-32le' : label.trim().toLowerCase();
  if (UNSUITABLE.test(key) || !iconv.encodingExists(name)) {
    throw new ToolError(
      `Unknown encoding "${label}". Use a name such as utf-8, utf-16le, shift_jis, euc-jp, gbk, big5, euc-kr, ` +
        'windows-1252 or iso-8859-2.',
      { code: 'ENCODING' },
    );
  }
  const encode = (text: string) => iconv.encode(text, name, { addBOM: false });
  const unit = encode('\n').length;
  return {
    name,
    unit,
    bom: unit > 1 ? encode('\ufeff') : NO_BYTES,
    decode: (bytes) => iconv.decode(bytes, name, { stripBOM: false }),
    encode,
  };
}
