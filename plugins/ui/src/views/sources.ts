import {
  ChangeLogs,
  Client,
  Config,
  Guard,
  HealthChecks,
  Host,
  ServedTools,
  SessionViewers,
  type Resolved,
} from '@deskhand/api';
import { settings } from '../settings';
import { Commands } from '../subjects';

export const sources = {
  checks: HealthChecks,
  client: Client,
  commands: Commands,
  config: Config,
  guard: Guard,
  host: Host,
  logs: ChangeLogs,
  settings,
  tools: ServedTools,
  viewers: SessionViewers,
};
export type Sources = Resolved<typeof sources>;

/** A button is offered only if its tool is served. */
export function buttonTool({ settings, tools }: Sources, button: 'undoTool' | 'stopTool' | 'saveTool') {
  return tools.has(settings[button]) ? settings[button] : undefined;
}
