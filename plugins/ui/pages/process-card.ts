import type { ProcessView } from '../src/contract';
import { changeViews } from './change';
import { actionButton, disclosure, element, fill, note, problem, scroller } from './dom';
import { callTool, tellModel } from './host';

type Session = NonNullable<ProcessView['session']>;

function stateOf({ state, exitCode, signal }: Session): [label: string, className: string] {
  if (state !== 'finished') return [state === 'waiting' ? 'Waiting for input' : 'Running', 'busy'];
  if (signal) return [`Ended by ${signal}`, 'bad'];
  return exitCode === undefined ? ['Ended', ''] : [`Exit code ${exitCode}`, exitCode === 0 ? 'good' : 'bad'];
}

/** A process's line, which opens to its output. It is updated in place, which keeps the focus and the scrolling. */
export class ProcessCard {
  private readonly state = Object.assign(element('b'), { role: 'status' });
  private readonly command = element('code', 'subject');
  private readonly facts = element('p', 'note grow');
  private readonly outcome = element('div');
  private readonly cutNote = element('div');
  private readonly output = scroller('output', 'Output');
  private readonly changes = element('div');
  private readonly stop = actionButton('Stop', this.outcome, () => this.stopProcess());
  private readonly shownChanges = new Set<string>();
  private view: ProcessView | undefined;

  readonly details = disclosure([this.state, this.command], () => [
    element('div', 'bar', this.facts, this.stop),
    this.outcome,
    this.cutNote,
    this.output,
  ]);
  readonly root = element('div', '', this.details, this.changes);

  /** `stopped` runs once Stop has done its work, when the last of the command's changes are on record. */
  constructor(private readonly stopped: () => void) {}

  update(view: ProcessView, session: Session): void {
    this.view = view;
    const [label, className] = stateOf(session);
    const finished = session.state === 'finished';
    if (this.state.textContent !== label) fill(this.state, label).className = className;
    fill(this.command, session.command);
    const took = finished && `, ${(session.runtimeMs / 1000).toFixed(1)} s`;
    fill(
      this.facts,
      element('code', '', session.command),
      ' in ',
      element('code', '', session.cwd),
      `, PID ${session.pid}`,
      took,
    );
    if (finished && document.activeElement === this.stop) this.output.focus();
    this.stop.hidden = finished || !view.stopTool;
    if (view.output) this.showOutput(view.output, finished);
    this.addChanges(view.changeIds.filter((id) => !this.shownChanges.has(id)));
  }

  private showOutput({ text, cut }: NonNullable<ProcessView['output']>, finished: boolean): void {
    const { output } = this;
    const following = output.scrollHeight - output.scrollTop - output.clientHeight < 20;
    fill(this.cutNote, cut && note('Only the end of the output is shown.'));
    fill(output, text || element('span', 'muted', finished ? 'No output.' : 'No output yet.'));
    if (following) output.scrollTop = output.scrollHeight;
  }

  private addChanges(ids: readonly string[]): void {
    if (ids.length === 0) return;
    for (const id of ids) this.shownChanges.add(id);
    changeViews(ids).then(
      (views) => this.changes.append(...views),
      (error) => this.changes.append(problem(error)),
    );
  }

  private async stopProcess(): Promise<undefined> {
    const { stopTool, session } = this.view ?? {};
    if (!stopTool || !session) return;
    await callTool(stopTool, { pid: session.pid });
    tellModel(`The user stopped process ${session.pid}.`);
    this.stopped();
  }
}
