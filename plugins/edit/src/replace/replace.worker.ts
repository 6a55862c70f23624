import { parentPort, workerData } from 'node:worker_threads';
import { spliceFinder, type Rule } from './find-splices';

const findSplices = spliceFinder(workerData as Rule);
parentPort?.on('message', (text: string) => parentPort?.postMessage(findSplices(text)));
