import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SessionViewer } from '@deskhand/api';
import type { ProcessRequest, ProcessView } from '../contract';
import { MAX_CHANGES } from '../subjects';
import { buttonTool, type Sources } from './sources';

const WAIT_MS = 20_000;
const LOOK_EVERY_MS = 400;
const TAIL_LINES = 500;
const TAIL_CHARACTERS = 60_000;
const MAX_READ_BYTES = 1_000_000;

/** Answers once there is something new, so that a quiet process costs few calls. */
export async function processView(
  sources: Sources,
  request: ProcessRequest,
  signal: AbortSignal,
): Promise<ProcessView> {
  const deadline = Date.now() + WAIT_MS;
  let view = await look(sources, request);
  while (view.version === request.seen && Date.now() < deadline) {
    await sleep(LOOK_EVERY_MS, undefined, { signal });
    view = await look(sources, request);
  }
  const changes = view.session ? ((await sources.logs[0]?.list(MAX_CHANGES)) ?? []) : [];
  const own = changes.filter(({ call }) => call && sources.commands.byCall.get(call)?.pid === view.session?.pid);
  return { ...view, changeIds: own.map(({ id }) => id), stopTool: buttonTool(sources, 'stopTool') };
}

async function look(sources: Sources, request: ProcessRequest): Promise<Omit<ProcessView, 'changeIds'>> {
  const [viewer] = sources.viewers;
  const pid = pidOf(sources, request);
  const session = (await viewer?.list())?.find((own) => own.pid === pid);
  if (!viewer || !session) return { version: 'absent' };
  const output = request.output ? await tail(viewer, session.pid) : undefined;
  const version = createHash('sha256').update(`${session.state}\n${output?.next}\n${output?.text}`).digest('base64');
  return { version, session, output };
}

function pidOf({ client, commands }: Sources, request: ProcessRequest): number | undefined {
  if (request.pid !== undefined) return request.connection === client.id ? request.pid : undefined;
  const starting = [...commands.unanswered].map((call) => commands.byCall.get(call));
  const [only, another] = starting.filter((command) => command && command.command === request.command);
  return another ? undefined : only?.pid;
}

/** Fewer lines are asked for while they do not fit, so that what is shown is always the end. */
async function tail(viewer: SessionViewer, pid: number) {
  for (let lines = TAIL_LINES; ; lines = Math.floor(lines / 8)) {
    const output = await viewer.output(pid, { offset: -(lines + 1), maxBytes: MAX_READ_BYTES });
    if (!output) return undefined;
    if (output.more && lines > 0) continue;
    const whole = output.text + output.pending;
    const cut = whole.length > TAIL_CHARACTERS || output.text.split('\n').length > lines + 1;
    return { text: whole.slice(-TAIL_CHARACTERS), cut, next: output.next };
  }
}
