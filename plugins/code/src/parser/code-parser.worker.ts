import { parentPort } from 'node:worker_threads';
import { newErrors } from '../check/new-errors';
import { outline } from '../outline/definitions';

const jobs = { outline, newErrors };
export type Jobs = typeof jobs;

// A job that throws ends the thread, which reports it: a parser that has crashed cannot be used again.
parentPort?.on('message', ({ name, input }: { name: keyof Jobs; input: never }) => {
  void jobs[name](input).then((result) => parentPort?.postMessage(result));
});
