/** How long a service lives: as long as the server, or as long as one connected client. */
export type Scope = 'server' | 'client';

/** Names a service. Tokens match by `id`, so a second copy of this module does no harm. */
export interface Token<T> {
  readonly id: string;
  readonly scope: Scope;
  /** Carries the type only; never set. */
  readonly type?: T;
}

/** A token that many plugins add to. Depending on it yields every contribution, in plugin order. */
export interface ExtensionPoint<T> extends Token<readonly T[]> {
  readonly many: true;
  /** A contribution that cannot be created fails the call, instead of being left out. */
  readonly essential: boolean;
}

/** What a tool, service or command needs, under the names by which it receives them. */
export type Deps = Readonly<Record<string, Token<unknown>>>;

/** The services behind a `deps` record. */
export type Resolved<D extends Deps> = { readonly [K in keyof D]: D[K] extends Token<infer T> ? T : never };

/** Makes a service on first use. A server-scoped service can depend only on server-scoped tokens. */
export interface Factory<T, D extends Deps> {
  readonly deps?: D;
  create(deps: Resolved<D>): T;
  /** Runs when the scope ends, in reverse order of creation, under a deadline. */
  dispose?(service: T): void | Promise<void>;
}

/** An entry of a plugin's `provides`. */
export interface Provider extends Factory<unknown, Deps> {
  readonly token: Token<unknown> | ExtensionPoint<unknown>;
}

/** Declares a service. Prefix `id` with your plugin's name. */
export function defineToken<T>(id: string, scope: Scope): Token<T> {
  return { id, scope };
}

/** Declares an extension point. Contributions are created once for each client. */
export function defineExtensionPoint<T>(id: string, options: { essential?: boolean } = {}): ExtensionPoint<T> {
  return { id, scope: 'client', many: true, essential: options.essential ?? false };
}

/** Supplies the one implementation of a service. */
export function provide<T, D extends Deps = Deps>(token: Token<T>, factory: Factory<T, D>): Provider {
  return { ...factory, token } as Provider;
}

/** Adds one item to an extension point. */
export function contribute<T, D extends Deps = Deps>(point: ExtensionPoint<T>, factory: Factory<T, D>): Provider {
  return { ...factory, token: point } as Provider;
}
