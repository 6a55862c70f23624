import { isDeepStrictEqual } from 'node:util';
import { ANSWER_DEADLINE_MS } from '../mcp-call';
import { INVALID_PARAMS, RpcError } from '../methods';
import type { ResumableCall } from './resumable-call';

const MAX_PARKED = 256;
/** No person is involved in giving roots. */
const ROOTS_DEADLINE_MS = 30_000;

interface Parked {
  readonly call: ResumableCall;
  /** The method and its arguments, which the retry must repeat. */
  readonly subject: unknown;
  readonly timer: NodeJS.Timeout;
}

/** One client's calls that wait for its input. Each is held under a random `requestState` that works once. */
export class ParkedCalls {
  private readonly parked = new Map<string, Parked>();

  /** Returns the result that asks the client for what the call needs. */
  park(call: ResumableCall, subject: unknown) {
    const [oldest] = this.parked.keys();
    if (oldest && this.parked.size >= MAX_PARKED) this.remove(oldest)?.abort();
    const requestState = crypto.randomUUID();
    const inputs = [...call.inputs];
    const deadline = inputs.some(([, { kind }]) => kind === 'elicit') ? ANSWER_DEADLINE_MS : ROOTS_DEADLINE_MS;
    const timer = setTimeout(() => this.remove(requestState)?.abort(), deadline).unref();
    this.parked.set(requestState, { call, subject, timer });
    const inputRequests = Object.fromEntries(inputs.map(([key, { request }]) => [key, request]));
    return { resultType: 'input_required', inputRequests, requestState };
  }

  resume(requestState: string, subject: unknown): ResumableCall {
    const same = isDeepStrictEqual(this.parked.get(requestState)?.subject, subject);
    const call = same ? this.remove(requestState) : undefined;
    if (call) return call;
    const message =
      'This requestState has expired, was used, or belongs to another call. Make the call again without it.';
    throw new RpcError(INVALID_PARAMS, message, { reason: 'invalid_request_state' });
  }

  abortAll(): void {
    for (const requestState of this.parked.keys()) this.remove(requestState)?.abort();
  }

  private remove(requestState: string): ResumableCall | undefined {
    const parked = this.parked.get(requestState);
    this.parked.delete(requestState);
    clearTimeout(parked?.timer);
    return parked?.call;
  }
}
