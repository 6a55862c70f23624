import { defineExtensionPoint, defineToken } from '../tokens';
import type { Effect, Meta, Tool } from '../tools';

/** A tool that the server has. */
export interface ServedTool {
  readonly name: string;
  readonly plugin: string;
  readonly effect: Effect;
  readonly category?: string | undefined;
}

/** The tools that are loaded and that the limits leave on, so that a text need not point to one that is off. */
export interface ServedTools {
  has(name: string): boolean;
  all(): readonly ServedTool[];
}
/** Token of {@link ServedTools}. */
export const ServedTools = defineToken<ServedTools>('deskhand.served-tools', 'client');

/** Adds `_meta` to any plugin's tool in `tools/list`. To add it to a result, use middleware. */
export type ToolAnnotator = (tool: ServedTool) => Meta | undefined;
/** Extension point of {@link ToolAnnotator}. */
export const ToolAnnotators = defineExtensionPoint<ToolAnnotator>('deskhand.tool-annotators');

/** Tools that are known only at run time, or that change. The limits apply to them as to any other. */
export interface ToolSource {
  /**
   * All of its tools now. It is asked for each `tools/list`, which waits 8 s, and before each call to a name that no
   * fixed tool has, which is then `wanted`. Return the same objects for as long as the tools are the same.
   */
  tools(wanted?: string): readonly Tool[] | Promise<readonly Tool[]>;
  /** Call `changed` when the tools have changed, and the client is told to list them again. */
  onChange?(changed: () => void): void;
}
/** Extension point of {@link ToolSource}. */
export const ToolSources = defineExtensionPoint<ToolSource>('deskhand.tool-sources');
