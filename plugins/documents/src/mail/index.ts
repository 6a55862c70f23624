import PostalMime, { type Address, type Email } from 'postal-mime';
import { memberPassages, readMember, type Member } from '../archive/members';
import { pagedReading } from '../line-page';
import { chosenView } from '../options';
import type { WorkerHandler } from '../worker/protocol';

const [LF, CR] = [10, 13];

const converters = () => import('../html/convert');

/** The parser takes lines that end in CR alone for one. */
const parse = (bytes: Uint8Array) =>
  PostalMime.parse(bytes.includes(LF) ? bytes : bytes.map((byte) => (byte === CR ? LF : byte)));

export const eml: WorkerHandler = {
  async read(bytes, request, context) {
    const { options } = request;
    if (!options?.member && chosenView(options, ['markdown', 'raw']) !== 'markdown') return undefined;
    const email = await parse(bytes);
    const attachments = attachmentsOf(email);
    // The view that opened the message is not meant for its attachment.
    const view =
      options?.view === 'markdown' && !/\.(html?|eml|docx)$/i.test(String(options.member)) ? undefined : options?.view;
    if (options?.member) return readMember(attachments, { ...request, options: { ...options, view } }, context);
    const body = email.text?.trim() || (await converters()).htmlToMarkdown(email.html ?? '');
    const names = attachments.map(({ name, size }) => `Attachment: ${name} (${size} bytes)`);
    const title = `Email${names.length > 0 ? '. Read an attachment with options {"member":NAME}' : ''}`;
    return pagedReading(title, [...headersOf(email), ...names, '', body].join('\n'), request);
  },

  async passages(bytes, context) {
    const email = await parse(bytes);
    const attachments = attachmentsOf(email);
    return [
      { location: 'Headers', text: [...headersOf(email), ...attachments.map(({ name }) => name)].join('\n') },
      { location: 'Body', text: email.html ? (await converters()).htmlToText(email.html) : (email.text ?? '') },
      ...(await memberPassages(attachments, context)),
    ];
  },
};

function headersOf({ from, to, cc, bcc, date, subject }: Email): string[] {
  const spelt = ({ name, address, group }: Address): string =>
    group ? `${name}: ${people(group)};` : name && address ? `${name} <${address}>` : name || address;
  const people = (list: readonly Address[] = []) => list.map(spelt).join(', ');
  const headers = {
    From: from && spelt(from),
    To: people(to),
    Cc: people(cc),
    Bcc: people(bcc),
    Date: date,
    Subject: subject,
  };
  return Object.entries(headers).flatMap(([name, value]) => (value ? [`${name}: ${value}`] : []));
}

/** Each gets a name of its own, by which it can be asked for. */
function attachmentsOf({ attachments }: Email): Member[] {
  const taken = new Set<string>();
  return attachments.map(({ filename, mimeType, content }, index) => {
    const given = filename || `attachment.${mimeType === 'message/rfc822' ? 'eml' : mimeType.replace(/.*\//, '')}`;
    const name = taken.has(given) ? `${index + 1}-${given}` : given;
    taken.add(name);
    const data = typeof content === 'string' ? Buffer.from(content) : new Uint8Array(content);
    // A reader may take the bytes over, so each gets a copy.
    return { name, size: data.length, bytes: () => new Uint8Array(data) };
  });
}
