import * as z from 'zod';
import type { Call } from '@deskhand/api';
import { version } from '../package.json';
import type { Child } from './child';
import { Peer, type Params } from './peer';
import { remoteTool, type RemoteTool } from './tools';

const PROTOCOL_VERSION = '2025-11-25';
const MAX_TOOLS = 500;
const PING_DEADLINE_MS = 3000;

const toolPage = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

interface RunningCall {
  readonly call: Call;
  readonly silence: NodeJS.Timeout;
}

/** Deskhand as the MCP client of one running server. */
export class McpClient {
  private readonly peer: Peer;
  private readonly calls = new Map<unknown, RunningCall>();
  private lastToken = 0;
  private openQuestions = 0;
  private hasTools = false;

  constructor(
    private readonly name: string,
    readonly child: Child,
    private readonly timeoutMs: number,
    toolsChanged: () => void,
  ) {
    this.peer = new Peer(child, {
      notification: (method, params) => {
        if (method === 'notifications/tools/list_changed') toolsChanged();
        if (method === 'notifications/progress') this.passProgress(params);
      },
      request: async (method, params) =>
        method === 'elicitation/create' ? this.passQuestion(params) : method === 'ping' ? {} : undefined,
    });
  }

  async initialize(): Promise<void> {
    const { capabilities } = await this.request('initialize', {
      protocolVersion: PROTOCOL_VERSION,
      capabilities: { elicitation: {} },
      clientInfo: { name: 'deskhand-bridge', version },
    });
    this.hasTools = Boolean((capabilities as Params | undefined)?.tools);
    this.peer.notify('notifications/initialized');
  }

  /** An entry that is not a tool is passed over, so that it does not cost the server its others. */
  async listTools(): Promise<RemoteTool[]> {
    const tools: RemoteTool[] = [];
    let cursor: string | null | undefined;
    for (let pages = 0; this.hasTools && (pages === 0 || cursor); pages++) {
      const { data: page } = toolPage.safeParse(await this.request('tools/list', cursor ? { cursor } : {}));
      if (!page) throw new Error('it answered tools/list with no list of tools.');
      tools.push(...page.tools.slice(0, MAX_TOOLS + 1).flatMap((tool) => remoteTool.safeParse(tool).data ?? []));
      if (Math.max(tools.length, pages) > MAX_TOOLS) throw new Error(`it lists more than ${MAX_TOOLS} tools.`);
      cursor = page.nextCursor;
    }
    return tools;
  }

  async callTool(name: string, args: unknown, call: Call): Promise<Params> {
    const progressToken = ++this.lastToken;
    const stop = new AbortController();
    const cancel = () => stop.abort(call.signal.reason);
    call.signal.throwIfAborted();
    call.signal.addEventListener('abort', cancel);
    // The time that a person takes to answer is not the server's.
    const silence = setTimeout(() => (this.openQuestions > 0 ? silence.refresh() : stop.abort()), this.timeoutMs);
    this.calls.set(progressToken, { call, silence });
    try {
      return await this.peer.request('tools/call', { name, arguments: args, _meta: { progressToken } }, stop.signal);
    } catch (error) {
      if (!stop.signal.aborted || call.signal.aborted) throw error;
      await this.stopIfHung();
      throw this.silenceError();
    } finally {
      clearTimeout(silence);
      this.calls.delete(progressToken);
      call.signal.removeEventListener('abort', cancel);
    }
  }

  private async request(method: string, params: Params): Promise<Params> {
    const signal = AbortSignal.timeout(Math.max(this.timeoutMs, 30_000));
    return this.peer.request(method, params, signal).catch((error: unknown) => {
      throw signal.aborted ? new Error(`it did not answer ${method}.`) : error;
    });
  }

  private silenceError(): Error {
    return new Error(`it said nothing for ${this.timeoutMs / 1000} s (its timeoutSeconds), so the call was cancelled.`);
  }

  /** Even an error in reply to a ping shows that the server is alive, and only that call was slow. */
  private async stopIfHung(): Promise<void> {
    const signal = AbortSignal.timeout(PING_DEADLINE_MS);
    await this.peer.request('ping', {}, signal).catch(() => {});
    if (signal.aborted) await this.child.stop('hung, and was stopped.');
  }

  private passProgress({ progressToken, progress, total, message }: Params): void {
    const running = this.calls.get(progressToken);
    if (!running || typeof progress !== 'number') return;
    running.silence.refresh();
    running.call.progress(progress, {
      ...(typeof total === 'number' && { total }),
      ...(typeof message === 'string' && { message }),
    });
  }

  /** On stdio a question does not say which call it is for. All are this client's, so the latest one carries it. */
  private async passQuestion({ message, requestedSchema }: Params): Promise<object> {
    const running = [...this.calls.values()].at(-1);
    if (!running) throw new Error('A question can be asked only during a tool call.');
    this.openQuestions++;
    try {
      const question = `The MCP server "${this.name}" asks: ${String(message)}`;
      const answer = await running.call.ask(question, requestedSchema as Record<string, unknown>);
      if (answer.action === 'unavailable') throw new Error('This client cannot ask the user.');
      return answer;
    } finally {
      this.openQuestions--;
      for (const { silence } of this.calls.values()) silence.refresh();
    }
  }
}
