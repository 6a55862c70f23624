import type { FormatHandler } from '@deskhand/api';
import type { WorkerFormat } from '../formats';
import type { Jobs } from './jobs';

/** A handler that passes each call to the real one in the worker. */
export function inWorker(jobs: Jobs, { name: handler, textless }: WorkerFormat): FormatHandler {
  return {
    read: (bytes, request, context) => jobs.run({ handler, method: 'read', args: [bytes, request] }, context),
    describe: (bytes, context) => jobs.run({ handler, method: 'describe', args: [bytes] }, context),
    write: (bytes, request, context) => jobs.run({ handler, method: 'write', args: [bytes, request] }, context),
    edit: (bytes, request, context) => jobs.run({ handler, method: 'edit', args: [bytes, request] }, context),
    passages: textless
      ? undefined
      : (bytes, context) => jobs.run({ handler, method: 'passages', args: [bytes] }, context),
  };
}
