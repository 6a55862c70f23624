import { ToolError } from '@deskhand/api';
import type { ChangesView, DiffView } from '../contract';
import { MAX_CHANGES } from '../subjects';
import { buttonTool, type Sources } from './sources';

const LATEST = 20;
const MAX_DIFF_BYTES = 100_000;
const MAX_FILES = 200;

export async function changesView(sources: Sources, ids: readonly string[] | undefined): Promise<ChangesView> {
  const [log] = sources.logs;
  const listed = (await log?.list(ids ? MAX_CHANGES : LATEST)) ?? [];
  const changes = listed
    .filter(({ id }) => ids?.includes(id) ?? true)
    .map(({ id, time, kind, tool, command, paths, lost }) => {
      return { id, time, kind, lost, cause: command ?? tool, fileCount: paths.length, firstPath: paths[0] };
    });
  return { recording: log?.enabled ?? false, changes, undoTool: buttonTool(sources, 'undoTool') };
}

export async function diffView({ logs: [log] }: Sources, id: string): Promise<DiffView> {
  if (!log) throw new ToolError('No plugin keeps a record of changes.');
  const files = await log.diff(id, MAX_DIFF_BYTES);
  return { files: files.slice(0, MAX_FILES), filesLeftOut: Math.max(0, files.length - MAX_FILES) };
}
