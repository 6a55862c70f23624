import type { InputState } from '../platform/input-probe';
import type { Prompt } from './prompts';
import type { Session } from './session';

/** How long a process must have been quiet to count as waiting, by the strength of the other evidence. */
const QUIET_MS = { certain: 0, nearlyCertain: 10, strong: 40, fair: 100, weak: 300, never: Infinity };
/** A terminal holds back an unfinished line, so a reader may never wake for what was sent. */
const UNREAD_INPUT_MS = 100;

export interface Waiting {
  readonly prompt: Prompt & { readonly start: number };
  /** Nothing at all will happen until it gets input. */
  readonly stuck: boolean;
  readonly input: InputState;
}

/** Decides, look by look, whether a process waits for input. */
export class InputWatch {
  /** The state at the last look. */
  input: InputState = { state: 'busy' };
  private lastStamp: string | undefined;

  constructor(private readonly session: Session) {}

  /** `soon` means that only time or a second look is missing. */
  async look(): Promise<Waiting | 'soon' | undefined> {
    const { session } = this;
    const input = (this.input = await session.probe());
    const previousStamp = this.lastStamp;
    this.lastStamp = 'stamp' in input ? input.stamp : undefined;
    if (input.state === 'busy' || session.channel.unsentBytes() > 0) return undefined;

    const { lastInput } = session;
    const hasNotWoken = 'stamp' in input && input.stamp === lastInput.stamp;
    if (hasNotWoken && performance.now() - lastInput.at < UNREAD_INPUT_MS) return 'soon';
    // What it printed before it blocked belongs to this answer.
    await session.channel.drain();
    const prompt = session.prompt();
    const needed = QUIET_MS[this.evidence(input, prompt)];
    if (needed === Infinity) return undefined;
    // A background job may never stop printing, but the shell is waiting all the same.
    const since =
      input.state === 'reading' && input.isMainThread ? lastInput.at : Math.max(session.lastOutputAt, lastInput.at);
    if (performance.now() - since < needed) return 'soon';
    // A terminal passes input on in pieces, so the reader must be seen at rest.
    if (session.channel.screen && input.state === 'reading' && input.stamp !== previousStamp) return 'soon';

    session.prompts.remember(prompt);
    return { prompt, input, stuck: input.state === 'reading' && !input.othersActive };
  }

  /** The answer without waiting. */
  async glance(): Promise<Waiting | undefined> {
    let seen = await this.look();
    if (seen === 'soon') seen = await this.look();
    return seen === 'soon' ? undefined : seen;
  }

  private evidence(input: InputState, { shape, text }: Prompt): keyof typeof QUIET_MS {
    const { prompts, lastInput, channel } = this.session;
    if (input.state === 'reading') {
      if (!input.othersActive || shape === 'familiar') return 'certain';
      if (shape !== 'none' || input.isMainThread) return 'fair';
      return input.othersBusy && !channel.screen?.isFullScreen ? 'never' : 'weak';
    }
    const polling = input.state === 'polling' ? input : undefined;
    if (channel.screen?.isFullScreen) return polling ? 'fair' : 'weak';
    if (shape === 'familiar') return polling ? 'certain' : 'nearlyCertain';
    const idle = polling !== undefined && !polling.expectsMore && !polling.othersActive;
    if (shape !== 'none')
      return idle || polling?.watchesOnlyInput || (polling && shape === 'repl' && prompts.any) ? 'strong' : 'weak';
    if (polling?.watchesOnlyInput || (!lastInput.endedLine && prompts.begins(text))) return 'fair';
    // A program that has shown prompts and shows none now is at work, as Node is during an `await`.
    return idle && !prompts.any ? 'weak' : 'never';
  }
}

/** Whether a session waits for input at this moment. */
export async function isWaiting(session: Session): Promise<boolean> {
  return !session.exit && (await new InputWatch(session).glance()) !== undefined;
}
