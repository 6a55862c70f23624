import { Logger, Observers, type Audit, type KernelEvent, type Observer } from '@deskhand/api';
import { errorMessage } from '@deskhand/toolkit';
import { SERVICE_SCOPE, type ServiceScope } from '../host/service-scope';
import { inject, injectable } from '../injection';

type Untimed<E> = E extends unknown ? Omit<E, 'time'> : never;
type NewEvent = Untimed<KernelEvent>;
const OBSERVERS = { observers: Observers };

/** Tells one client's observers what happened, in order, once the reply is on its way. */
@injectable()
export class Events {
  private queue: KernelEvent[] = [];
  private readonly observing = new Set<Promise<void>>();

  constructor(
    @inject(SERVICE_SCOPE) private readonly scope: ServiceScope,
    @inject(Logger.id) private readonly logger: Logger,
  ) {}

  emit(event: NewEvent): void {
    if (this.queue.push({ time: Date.now(), ...event }) === 1) setImmediate(() => void this.flush());
  }

  /** Resolves when the observers have finished with every event so far. */
  async flush(): Promise<void> {
    const events = this.queue;
    this.queue = [];
    // Resolved late, because an observer may depend on services that emit events.
    const observers = events.length > 0 ? this.scope.resolve(OBSERVERS).observers : [];
    for (const event of events) {
      for (const observer of observers) {
        const work: Promise<void> = this.tell(observer, event).finally(() => this.observing.delete(work));
        this.observing.add(work);
      }
    }
    await Promise.all(this.observing);
  }

  private async tell(observer: Observer, event: KernelEvent): Promise<void> {
    try {
      await observer(event);
    } catch (error) {
      this.logger.error(`Plugin "${this.scope.ownerOf(observer)}" failed to observe an event: ${errorMessage(error)}`);
    }
  }
}

export function auditThrough(emit: (event: NewEvent) => void): Audit {
  return {
    refusal: (subject, rule) => emit({ type: 'refusal', subject, rule }),
    note: (topic, subject, details) => emit({ type: 'note', topic, subject, ...(details && { details }) }),
  };
}

/** Events that belong to no client. Observers exist per client, so the server connects to itself on first need. */
export class ServerEvents {
  /** What start hooks emitted, which must wait until it is settled which plugins run. */
  private readonly early: NewEvent[] = [];
  private connect: (() => Events) | undefined;
  private events: Events | undefined;

  start(connect: () => Events): void {
    this.connect = connect;
    for (const event of this.early.splice(0)) this.emit(event);
  }

  emit(event: NewEvent): void {
    this.events ??= this.connect?.();
    if (this.events) this.events.emit(event);
    else this.early.push(event);
  }
}
