import { defineExtensionPoint, defineToken } from '../tokens';
import type { Effect, Meta } from '../tools';

/** A tool that the server has. */
export interface ServedTool {
  readonly name: string;
  readonly plugin: string;
  readonly effect: Effect;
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
