import type { ResourceContent, ResourceInfo } from '@deskhand/api';
import { excerpt } from '../output/excerpt';
import type { Sessions } from '../session/sessions';
import { oneLine } from './replies';

const mimeType = 'text/plain';
const uriOf = (pid: number) => `process://${pid}/output`;

export function listOutputs(sessions: Sessions): ResourceInfo[] {
  return sessions.all().map(({ pid, command }) => ({
    uri: uriOf(pid),
    name: `Output of process ${pid}`,
    description: oneLine(command),
    mimeType,
  }));
}

export function readOutput(sessions: Sessions, uri: string): ResourceContent | undefined {
  const output = sessions.all().find(({ pid }) => uriOf(pid) === uri)?.output;
  return output && { uri, mimeType, text: excerpt(output, 0, output.size, { ...sessions.room, lines: Infinity }) };
}
