import type { CallEvent, Client, KernelEvent } from '@deskhand/api';
import type { AuditLog } from '../audit/audit-log';
import { AUDIT_VERSION, type CallRecord } from '../audit/record';
import { redactArguments, REDACTED, redactText } from '../audit/redact';
import { Usage } from './usage';

export const MAX_RECENT_CALLS = 1000;
const MAX_ERROR_LENGTH = 300;
const PASSWORD_PROMPT = /(password|passphrase|passcode|\bPIN\b)[^\n]{0,80}:/i;

export interface RecentCall extends CallRecord {
  /** The start of the reply. The audit log does not keep it, so calls of earlier runs have none. */
  readonly output?: string;
}

/** One client's calls: the latest in memory, and all of them in the audit log. */
export class CallHistory {
  private readonly recent: RecentCall[] = [];
  private readonly usage = new Usage();
  private readonly started = new Date().toISOString();
  private inherited: Promise<RecentCall[]> | undefined;
  private passwordExpected = false;

  constructor(
    private readonly client: Client,
    private readonly log: AuditLog,
  ) {}

  record(event: KernelEvent): void {
    const stamp = {
      v: AUDIT_VERSION,
      time: new Date(event.time).toISOString(),
      client: this.client.id,
      clientName: this.client.info()?.name.slice(0, 64),
      transport: this.client.transport,
    };
    if (event.type === 'note' || event.type === 'question' || event.type === 'resource') return;
    if (event.type !== 'call') {
      const outcome = event.type === 'approval' ? { outcome: event.outcome } : {};
      const [subject, rule] = [redactText(event.subject), redactText(event.rule)];
      return this.log.add({ ...stamp, type: event.type, subject, rule, ...outcome });
    }
    const reply = event.result.content
      .map((block) => (block.type === 'text' ? block.text : `[${block.type}]`))
      .join('\n');
    const record: CallRecord = {
      ...stamp,
      type: 'call',
      tool: event.tool,
      plugin: event.plugin,
      args: redactArguments(this.withoutTypedPassword(event, reply)),
      ms: Math.round(event.durationMs),
      ...(event.result.isError && { error: redactText(reply, MAX_ERROR_LENGTH) }),
    };
    this.log.add(record);
    this.usage.add(record);
    if (isListed(record)) keepLatest(this.recent, { ...record, output: redactText(reply) });
  }

  /** Oldest first. */
  async latestCalls(): Promise<RecentCall[]> {
    return [...(await (this.inherited ??= this.inherit())), ...this.recent].slice(-MAX_RECENT_CALLS);
  }

  async totalUsage(): Promise<Usage> {
    await this.latestCalls();
    return this.usage;
  }

  /** Local clients are one person, who wants yesterday's calls too. Clients over HTTP share nothing. */
  private async inherit(): Promise<RecentCall[]> {
    const earlier: RecentCall[] = [];
    if (this.client.transport === 'http') return earlier;
    for await (const record of this.log.read()) {
      if (record.type !== 'call' || record.transport === 'http') continue;
      if (record.client === this.client.id || record.time > this.started) continue;
      this.usage.add(record);
      if (isListed(record)) keepLatest(earlier, record);
    }
    return earlier;
  }

  /** An agent may forget to mark the answer to a password prompt as secret. */
  private withoutTypedPassword({ args }: CallEvent, reply: string): CallEvent['args'] {
    const typed = typeof args.input === 'string';
    const answersPrompt = typed && this.passwordExpected;
    const prompts = 'command' in args || 'pid' in args ? PASSWORD_PROMPT.test(reply.slice(-300)) : false;
    this.passwordExpected = prompts || (this.passwordExpected && !typed);
    return answersPrompt ? { ...args, input: REDACTED } : args;
  }
}

function isListed(record: CallRecord): boolean {
  return record.tool !== 'get_recent_tool_calls';
}

function keepLatest(calls: RecentCall[], call: RecentCall): void {
  if (calls.push(call) > MAX_RECENT_CALLS) calls.shift();
}
