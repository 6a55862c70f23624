import { parentPort, threadId } from 'node:worker_threads';

const METHODS = {
  threadId: () => threadId,
  spin() {
    new BroadcastChannel('spinning').postMessage('');
    for (;;);
  },
  hoard() {
    for (const kept = []; ;) kept.push(Array.from({ length: 10_000 }, Math.random));
  },
  crash() {
    throw new Error('out of the blue');
  },
  quit: () => process.exit(),
};

parentPort.on('message', ({ job }) =>
  parentPort.postMessage({ type: 'done', outcome: { value: METHODS[job.method]() } }),
);
