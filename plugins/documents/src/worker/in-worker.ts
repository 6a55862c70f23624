import { extname } from 'node:path';
import { ToolError, type FormatContext, type FormatHandler } from '@deskhand/api';
import type { WorkerFormat } from '../formats';
import type { Jobs } from './jobs';

/** A handler that passes each call to the real one in the worker. */
export function inWorker(jobs: Jobs, { name: handler, methods, instead }: WorkerFormat): FormatHandler {
  const remote =
    (method: string) =>
    (...args: unknown[]) =>
      jobs.run({ handler, method, args: args.slice(0, -1) }, args.at(-1) as FormatContext);
  const refuse = async (_bytes: unknown, _request: unknown, { path }: FormatContext) => {
    throw new ToolError(`Cannot write ${path}: ${extname(path)} files cannot be made or changed here. ${instead}`);
  };
  return {
    ...(instead && { write: refuse, edit: refuse }),
    ...Object.fromEntries(['read', ...methods].map((method) => [method, remote(method)])),
  } as FormatHandler;
}
