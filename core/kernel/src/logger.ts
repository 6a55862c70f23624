import type { Logger } from '@deskhand/api';
import type { KernelSettings } from './config/kernel-settings';

const LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

export interface KernelLogger extends Logger {
  /** Resolves once every line so far has been written. */
  flush(): Promise<void>;
}

/** pino loads with the first line, since most runs log nothing. */
export function createLogger(threshold: KernelSettings['logLevel']): KernelLogger {
  let written = Promise.resolve();
  const at =
    (level: keyof Logger) =>
    (message: string, fields: Record<string, unknown> = {}) => {
      if (LEVELS.indexOf(level) < LEVELS.indexOf(threshold)) return;
      const write = async () => (await import('./pino-sink')).sink[level](fields, message);
      // A failure to log has nowhere to be reported.
      written = written.then(write).catch(() => {});
    };
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error'), flush: () => written };
}
