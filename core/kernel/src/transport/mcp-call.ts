import type { RequestHandlerExtra } from '@modelcontextprotocol/sdk/shared/protocol.js';
import {
  ElicitResultSchema,
  type ClientCapabilities,
  type ServerNotification,
  type ServerRequest,
} from '@modelcontextprotocol/sdk/types.js';
import type { Call, LogLevel } from '@deskhand/api';

const LOG_LEVELS: LogLevel[] = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'];
const ANSWER_DEADLINE_MS = 600_000;

export interface ClientState {
  readonly logLevel: LogLevel;
  readonly capabilities: ClientCapabilities | undefined;
}

/** A handler's view of one `tools/call` request. */
export function mcpCall(
  tool: string,
  extra: RequestHandlerExtra<ServerRequest, ServerNotification>,
  client: ClientState,
): Call {
  // The client may have left, and then nobody is there to tell.
  const notify = (notification: ServerNotification) => void extra.sendNotification(notification).catch(() => {});
  const progressToken = extra._meta?.progressToken;
  return {
    tool,
    signal: extra.signal,
    progress(progress, details) {
      if (progressToken === undefined) return;
      notify({ method: 'notifications/progress', params: { progressToken, progress, ...details } });
    },
    log(level, data) {
      if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(client.logLevel)) return;
      notify({ method: 'notifications/message', params: { level, logger: 'deskhand', data } });
    },
    async ask(message, requestedSchema) {
      const elicitation = client.capabilities?.elicitation;
      if (!elicitation || (elicitation.url && !elicitation.form)) return { action: 'unavailable' };
      const request = { method: 'elicitation/create', params: { message, requestedSchema } } as ServerRequest;
      try {
        const options = { signal: extra.signal, timeout: ANSWER_DEADLINE_MS };
        const { action, content } = await extra.sendRequest(request, ElicitResultSchema, options);
        return { action, ...(content && { content }) };
      } catch {
        return { action: extra.signal.aborted ? 'cancel' : 'unavailable' };
      }
    },
  };
}
