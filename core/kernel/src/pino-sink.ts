import pino from 'pino';

/** Standard output belongs to the protocol. Writes are synchronous, so that a last line before exit is not lost. */
export const sink = pino({ level: 'debug', base: { pid: process.pid } }, pino.destination({ fd: 2, sync: true }));
