import { inject, injectable } from 'tsyringe';
import {
  errorMessage,
  Logger,
  Observers,
  type ApprovalEvent,
  type CallEvent,
  type KernelEvent,
  type RefusalEvent,
} from '@deskhand/api';
import { SERVICE_SCOPE, type ServiceScope } from '../host/service-scope';

/** Tells one client's observers what happened, in order, once the reply is on its way. */
@injectable()
export class Events {
  private queue: KernelEvent[] = [];

  constructor(
    @inject(SERVICE_SCOPE) private readonly scope: ServiceScope,
    @inject(Logger.id) private readonly logger: Logger,
  ) {}

  emit(event: CallEvent | RefusalEvent | ApprovalEvent): void {
    if (this.queue.push({ ...event, time: Date.now() }) === 1) setImmediate(() => this.flush());
  }

  flush(): void {
    const events = this.queue;
    this.queue = [];
    if (events.length === 0) return;
    // Resolved late, because an observer may depend on services that emit events.
    const { observers } = this.scope.resolve({ observers: Observers });
    for (const event of events) {
      for (const observer of observers) {
        (async () => observer(event))().catch((error: unknown) => {
          this.logger.error(
            `Plugin "${this.scope.ownerOf(observer)}" failed to observe an event: ${errorMessage(error)}`,
          );
        });
      }
    }
  }
}
