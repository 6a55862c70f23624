export const NEWLINE = 0x0a;

const continues = (byte: number | undefined) => byte !== undefined && (byte & 0xc0) === 0x80;

/** Without the rest of a UTF-8 character that began earlier. */
export function fromWholeCharacter(bytes: Buffer): Buffer {
  let start = 0;
  while (start < 3 && continues(bytes[start])) start++;
  return start === 0 ? bytes : bytes.subarray(start);
}

/** Without a UTF-8 character that is not complete yet. */
export function toWholeCharacter(bytes: Buffer): Buffer {
  let last = bytes.length - 1;
  while (last > bytes.length - 4 && continues(bytes[last])) last--;
  const lead = bytes[last] ?? 0;
  const needed = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 0;
  return bytes.length - last < needed ? bytes.subarray(0, last) : bytes;
}
