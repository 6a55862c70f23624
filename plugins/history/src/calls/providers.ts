import { join } from 'node:path';
import { Client, contribute, defineToken, Host, Logger, Observers, provide } from '@deskhand/api';
import { AuditLog } from '../audit/audit-log';
import { settings } from '../settings';
import { CallHistory } from './call-history';

export const AuditLogToken = defineToken<AuditLog>('history.audit-log', 'server');
export const CallHistoryToken = defineToken<CallHistory>('history.calls', 'client');

export const callProviders = [
  provide(AuditLogToken, {
    deps: { host: Host, limits: settings, logger: Logger },
    create: ({ host, limits, logger }) => new AuditLog(join(host.stateDirectory, 'audit'), limits, logger),
    dispose: (log) => log.flush(),
  }),
  provide(CallHistoryToken, {
    deps: { client: Client, log: AuditLogToken },
    create: ({ client, log }) => new CallHistory(client, log),
  }),
  contribute(Observers, {
    deps: { history: CallHistoryToken },
    create:
      ({ history }) =>
      (event) =>
        history.record(event),
  }),
];
