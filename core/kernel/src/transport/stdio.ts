import type { Readable } from 'node:stream';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { ErrorCode, JSONRPCMessageSchema, type JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { isRecord } from '../util/json-schema';
import { MAX_REQUEST_BYTES, TOO_LARGE } from './limits';
import { LineSplitter } from './line-splitter';

const ID = String.raw`"id"\s*:\s*(-?\d+|"[^"\\\p{Cc}]*")`;
const LEADING_ID = new RegExp(String.raw`^\s*\{[^{[]*?${ID}`, 'u');
const TRAILING_ID = new RegExp(String.raw`${ID}[^}\]]*\}\s*$`, 'u');

/** Line-delimited JSON-RPC. The SDK's own reader is quadratic, and exits without a word past 10 MB. */
export class StdioTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  private readonly splitter = new LineSplitter(MAX_REQUEST_BYTES, {
    line: (text) => this.receive(text),
    oversized: (head, tail) => this.reject(findId(head, tail), ErrorCode.InvalidRequest, TOO_LARGE),
  });

  constructor(
    private readonly input: Readable,
    private readonly write: (text: string) => void,
    private readonly onEnd: () => void,
  ) {}

  async start(): Promise<void> {
    this.input.on('data', (chunk: Buffer) => this.splitter.push(chunk));
    this.input.on('error', this.onEnd);
    this.input.on('end', () => {
      this.splitter.finishLine();
      this.onEnd();
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.write(`${JSON.stringify(message)}\n`);
  }

  async close(): Promise<void> {
    this.input.pause();
    this.onclose?.();
  }

  private receive(line: string): void {
    // Trimming also drops the BOM that PowerShell puts before piped text.
    const text = line.trim();
    if (text === '') return;
    let message: unknown;
    try {
      message = JSON.parse(text);
    } catch {
      return this.reject(null, ErrorCode.ParseError, 'The line is not JSON. Send one JSON-RPC message a line.');
    }
    const parsed = JSONRPCMessageSchema.safeParse(message);
    if (parsed.success) return this.onmessage?.(parsed.data);
    // Answering a malformed reply could start an endless exchange of errors.
    if (isRecord(message) && ('error' in message || 'result' in message)) return;
    const id = isRecord(message) && ['string', 'number'].includes(typeof message.id) ? message.id : null;
    this.reject(id, ErrorCode.InvalidRequest, 'The line is not a JSON-RPC 2.0 message. Batches are not supported.');
  }

  private reject(id: unknown, code: ErrorCode, message: string): void {
    this.write(`${JSON.stringify({ jsonrpc: '2.0', id, error: { code, message } })}\n`);
  }
}

/** The id of a request too large to parse: clients put it before or after `params`. */
function findId(head: string, tail: string): unknown {
  const id = LEADING_ID.exec(head)?.[1] ?? TRAILING_ID.exec(tail)?.[1];
  if (id === undefined) return null;
  return id.startsWith('"') ? id.slice(1, -1) : Number(id);
}
