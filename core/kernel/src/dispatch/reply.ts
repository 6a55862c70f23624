import { clipBytes, errorCode, errorMessage, isToolError, type Content, type ToolResult } from '@deskhand/api';

/** Tools page within the cap; this leaves room for their headers before the kernel steps in. */
const HEADER_ALLOWANCE = 2000;
const MASK = '[secret]';

export function toResult(reply: string | ToolResult): ToolResult {
  if (typeof reply === 'string') return { content: [{ type: 'text', text: reply }] };
  if (Array.isArray((reply as Partial<ToolResult> | undefined)?.content)) return reply;
  throw new TypeError('the handler must return a string or { content }');
}

/** Whether an error was meant for the agent, or came from the system, rather than being a bug. */
export function isExpected(error: unknown): boolean {
  return isToolError(error) || /^E[A-Z0-9]+$/.test(errorCode(error) ?? '');
}

export function errorResult(error: unknown, culprit: string | undefined): ToolResult {
  const prefix = isToolError(error) && error.bare ? '' : 'Error: ';
  const blame = culprit && !isExpected(error) ? `\nThis is a fault in the plugin "${culprit}", not in your call.` : '';
  return { content: [{ type: 'text', text: prefix + errorMessage(error) + blame }], isError: true };
}

export function capResult(result: ToolResult, maxBytes: number): ToolResult {
  let room = maxBytes + HEADER_ALLOWANCE;
  const content: Content[] = [];
  for (const block of result.content) {
    const size = block.type === 'text' ? Buffer.byteLength(block.text) : 0;
    if (block.type === 'text' && size > room) {
      const notice = `[Reply cut at ${maxBytes} bytes (the maxReplyBytes setting). Ask for a smaller part.]`;
      content.push({ type: 'text', text: `${clipBytes(block.text, room - HEADER_ALLOWANCE)}\n\n${notice}` });
      return { ...result, content };
    }
    room -= size;
    content.push(block);
  }
  return result;
}

/** The call as observers may see it. A program can echo a secret, so the result is masked too. */
export function withoutSecrets(args: Readonly<Record<string, unknown>>, result: ToolResult, names: readonly string[]) {
  if (names.length === 0) return { args, result };
  const secrets = names.flatMap((name) => {
    const value = args[name];
    return typeof value === 'string' ? value.split(/[\r\n]+/).filter((line) => line.trim() !== '') : [];
  });
  const mask = (text: string) => secrets.reduce((masked, secret) => masked.replaceAll(secret, MASK), text);
  const content = result.content.map((block) => (block.type === 'text' ? { ...block, text: mask(block.text) } : block));
  return {
    args: { ...args, ...Object.fromEntries(names.map((name) => [name, MASK])) },
    result: { content, isError: result.isError ?? false },
  };
}
