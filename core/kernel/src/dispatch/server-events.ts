import type { Client } from '@deskhand/api';
import type { Events, NewEvent } from './events';

type Connect = (client: Omit<Client, 'id'>) => Events;

/** Events that belong to no client. Observers exist per client, so the server connects to itself on first need. */
export class ServerEvents {
  /** What start hooks emitted, which must wait until it is settled which plugins run. */
  private readonly early: NewEvent[] = [];
  private connect: Connect | undefined;
  private events: Events | undefined;

  start(connect: Connect): void {
    this.connect = connect;
    for (const event of this.early.splice(0)) this.emit(event);
  }

  emit(event: NewEvent): void {
    this.events ??= this.connect?.({ transport: 'server', info: () => undefined, roots: async () => undefined });
    if (this.events) this.events.emit(event);
    else this.early.push(event);
  }
}
