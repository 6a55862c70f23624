import type { Deps, Resolved } from './tokens';
import type { Content, Meta, ResourceContent } from './tools';

/** An entry of `resources/list`. */
export interface ResourceInfo {
  readonly uri: string;
  readonly name: string;
  readonly description?: string;
  readonly mimeType?: string;
  readonly _meta?: Meta;
}

/** A family of MCP resources. */
export interface Resources<D extends Deps = Deps> {
  /** Published in `resources/templates/list`. */
  readonly template?: Omit<ResourceInfo, 'uri'> & { readonly uriTemplate: string };
  readonly deps?: D;
  list(deps: Resolved<D>): readonly ResourceInfo[] | Promise<readonly ResourceInfo[]>;
  /** Returns `undefined` for a URI that is not of this family. */
  read(uri: string, deps: Resolved<D>): ResourceContent | undefined | Promise<ResourceContent | undefined>;
}

/** Declares a family of resources. */
export function defineResources<D extends Deps = Deps>(resources: Resources<D>): Resources {
  return resources as Resources;
}

/** An MCP prompt. */
export interface Prompt<D extends Deps = Deps> {
  readonly name: string;
  readonly title?: string;
  readonly description: string;
  readonly arguments?: readonly { name: string; description?: string; required?: boolean }[];
  readonly deps?: D;
  /** Returns the user's message, or one message for each block. */
  get(
    args: Readonly<Record<string, string>>,
    deps: Resolved<D>,
  ): string | readonly Content[] | Promise<string | readonly Content[]>;
}

/** Declares a prompt. */
export function definePrompt<D extends Deps = Deps>(prompt: Prompt<D>): Prompt {
  return prompt as Prompt;
}
