import {
  isToolError,
  Logger,
  Middlewares,
  ToolError,
  type Call,
  type ProtocolError,
  type ToolRequest,
  type ToolResult,
} from '@deskhand/api';
import { didYouMean, errorCode, errorMessage, isRecord } from '@deskhand/toolkit';
import { APPROVAL_FORM } from '../guard/approvals';
import { LOADED_PLUGINS, pluginAtFault, type LoadedPlugin } from '../host/loaded-plugin';
import { SERVICE_SCOPE, type ServiceScope } from '../host/service-scope';
import { inject, injectable } from '../injection';
import { ignoredArgumentsNotice, refuseUnknownDryRun, splitArguments, validateArguments } from './arguments';
import type { CatalogEntry } from './catalog';
import { ClientTools } from './client-tools';
import { Events } from './events';
import { capResult, ClientBudget } from './reply-budget';

type Arguments = Readonly<Record<string, unknown>>;
const MIDDLEWARES = { middlewares: Middlewares };

/** Takes one client's calls through validation, middleware and the handler. A failure is a result, never a throw. */
@injectable()
export class Dispatcher {
  constructor(
    @inject(ClientTools) private readonly tools: ClientTools,
    @inject(SERVICE_SCOPE) private readonly scope: ServiceScope,
    @inject(ClientBudget) private readonly budget: ClientBudget,
    @inject(Events) private readonly events: Events,
    @inject(LOADED_PLUGINS) private readonly plugins: readonly LoadedPlugin[],
    @inject(Logger.id) private readonly logger: Logger,
  ) {}

  async dispatch(raw: Arguments, call: Call): Promise<ToolResult> {
    const started = performance.now();
    const entry = this.tools.get(call.tool);
    const blame: { plugin?: string | undefined } = {};
    let args = raw;
    let unknown: readonly string[] = [];
    let secrets: readonly string[] = [];
    let pluginCall = call;
    let result: ToolResult;
    try {
      if (!entry) throw this.unknownTool(call.tool);
      const split = splitArguments(entry, raw);
      args = split.known;
      secrets = entry.tool.secretArguments?.(args) ?? [];
      refuseUnknownDryRun(entry, raw, split.unknown);
      // Every tool that changes files takes `permanent`, for a change too large to undo. Few list it, to save tokens.
      const permanent = entry.tool.effect === 'change' && [true, 'true'].includes(raw.permanent as never);
      unknown = split.unknown.filter((name) => !permanent || name !== 'permanent');
      pluginCall = callForPlugins(call, permanent, this.events, secretMask(args, secrets));
      const validated = await validateArguments(entry, split.known);
      const request = { args: validated, argsWithoutSecrets: maskArguments(args, secrets), call: pluginCall };
      result = capResult(await this.run(entry, request, blame), this.budget);
    } catch (error) {
      // A tool may have called another plugin's code, such as a format.
      const culprit = pluginAtFault(this.plugins, error) ?? blame.plugin ?? entry?.plugin;
      if (call.signal.aborted) result = errorResult(new ToolError('The call was cancelled.'), undefined);
      else result = capResult(errorResult(error, culprit), this.budget);
      if (!call.signal.aborted && !isExpected(error)) {
        this.logger.error(`Plugin "${culprit}" failed in ${call.tool}`, { err: error });
      }
    }

    if (entry && unknown.length > 0) {
      result = {
        ...result,
        content: [{ type: 'text', text: ignoredArgumentsNotice(entry, unknown) }, ...result.content],
      };
    }
    // No tool can say which of an unknown tool's arguments are secret.
    const seen = withoutSecrets(entry ? args : {}, result, secrets);
    const durationMs = performance.now() - started;
    call.log('debug', `${call.tool} ${result.isError ? 'failed' : 'succeeded'} in ${Math.round(durationMs)} ms`);
    const appOnly = entry && isAppOnly(entry) && ({ appOnly: true } as const);
    const tool = { tool: call.tool.slice(0, 64), plugin: entry?.plugin, ...appOnly };
    this.events.emit({ type: 'call', ...tool, call: pluginCall, durationMs, ...seen });
    return result;
  }

  private run(
    { tool, plugin }: CatalogEntry,
    { args: validated, argsWithoutSecrets, call }: Omit<ToolRequest, 'tool' | 'effect'>,
    blame: { plugin?: string | undefined },
  ) {
    const { middlewares } = this.scope.resolve(MIDDLEWARES);
    const step = async (index: number, args: Arguments): Promise<ToolResult> => {
      const middleware = middlewares[index];
      try {
        if (!middleware) return toResult(await tool.handler(args, this.scope.resolve(tool.deps), call));
        const request = { tool: tool.name, effect: tool.effect, args, argsWithoutSecrets, call };
        return toResult(await middleware(request, (changed = args) => step(index + 1, changed)));
      } catch (error) {
        blame.plugin ??= middleware ? this.scope.ownerOf(middleware) : plugin;
        throw error;
      }
    };
    return step(0, validated);
  }

  private unknownTool(name: string): ToolError {
    const hint = didYouMean(name, this.tools.keys());
    return new ToolError(`Unknown tool: ${name.slice(0, 64)}${hint && `\n${hint.trim()}`}`);
  }
}

function isAppOnly({ tool }: CatalogEntry): boolean {
  const visibility = (tool._meta?.ui as { visibility?: unknown } | undefined)?.visibility;
  return Array.isArray(visibility) && !visibility.includes('model');
}

const MASK = '[secret]';

/** A tool's result, which may carry a bridged server's JSON-RPC error to be sent in its place. */
export type Reply = ToolResult & { readonly protocolError?: ProtocolError };

function toResult(reply: string | ToolResult): ToolResult {
  if (typeof reply === 'string') return { content: [{ type: 'text', text: reply }] };
  if (Array.isArray((reply as Partial<ToolResult> | undefined)?.content)) return reply;
  throw new TypeError('the handler must return a string or { content }');
}

/** Whether an error was meant for the agent, or came from the system, rather than being a bug. */
function isExpected(error: unknown): boolean {
  return isToolError(error) || /^E[A-Z0-9]+$/.test(errorCode(error) ?? '');
}

export function errorResult(error: unknown, culprit: string | undefined): Reply {
  const prefix = isToolError(error) && error.bare ? '' : 'Error: ';
  const blame = culprit && !isExpected(error) ? `\nThis is a fault in the plugin "${culprit}", not in your call.` : '';
  const protocolError = isToolError(error) && error.protocolError;
  const content = [{ type: 'text', text: prefix + errorMessage(error) + blame }] as const;
  return { content, isError: true, ...(protocolError && { protocolError }) };
}

/** Replaces the values of the named arguments wherever they show. */
function secretMask(args: Arguments, names: readonly string[]) {
  const secrets = names.flatMap((name) => {
    const value = args[name];
    return typeof value === 'string' ? value.split(/[\r\n]+/).filter((line) => line.trim() !== '') : [];
  });
  return (text: string) => secrets.reduce((masked, secret) => masked.replaceAll(secret, MASK), text);
}

function maskArguments(args: Arguments, names: readonly string[]) {
  return { ...args, ...Object.fromEntries(names.map((name) => [name, MASK])) };
}

/** The call as observers may see it. A program can echo a secret, so the result is masked too. */
function withoutSecrets(args: Arguments, result: ToolResult, names: readonly string[]) {
  if (names.length === 0) return { args, result };
  const mask = secretMask(args, names);
  const content = result.content.map((block) => (block.type === 'text' ? { ...block, text: mask(block.text) } : block));
  return { args: maskArguments(args, names), result: { content, isError: result.isError ?? false } };
}

const EXAMPLE_FORM = "{ type: 'object', properties: { name: { type: 'string' } } }";

/** The call as plugins get it: a question's form is checked, and observers hear of the question and its answer. */
function callForPlugins(call: Call, permanent: boolean, events: Events, mask: (text: string) => string): Call {
  const ask: Call['ask'] = async (message, form) => {
    const answer = await call.ask(message, checkForm(form));
    // The guard reports its own questions, with the rule behind them.
    if (form !== APPROVAL_FORM) events.emit({ type: 'question', tool: call.tool, question: mask(message), answer });
    return answer;
  };
  return Object.assign({}, call, { permanent, ask });
}

/** A client would refuse a wrong form, and that would look as if it could not ask. */
function checkForm(form: unknown): Record<string, unknown> {
  if (isRecord(form) && '~standard' in form && !isRecord(form.properties)) {
    throw new TypeError(
      `call.ask takes JSON Schema, such as ${EXAMPLE_FORM}. Convert a zod schema with z.toJSONSchema.`,
    );
  }
  const properties = isRecord(form) && form.type === 'object' && (form.properties ?? {});
  if (!isRecord(form) || !isRecord(properties)) throw new TypeError(`call.ask takes a form such as ${EXAMPLE_FORM}.`);
  const wrong = Object.keys(properties).find((name) => !isField(properties[name]));
  if (wrong === undefined) return { ...form, properties };
  throw new TypeError(`call.ask takes a flat form: "${wrong}" must be a string, number, boolean or list of choices.`);
}

function isField(field: unknown): boolean {
  if (!isRecord(field) || Object.getPrototypeOf(field) !== Object.prototype) return false;
  if (field.type === 'array') return isRecord(field.items) && ('enum' in field.items || 'anyOf' in field.items);
  return ['string', 'number', 'integer', 'boolean'].includes(field.type as string);
}
