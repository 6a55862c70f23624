import type { Events, NewEvent } from './events';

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
