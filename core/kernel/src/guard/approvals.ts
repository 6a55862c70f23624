import { ErrorCodes, ToolError, type ApprovalEvent, type Call } from '@deskhand/api';
import { Events } from '../dispatch/events';
import { inject, injectable } from '../injection';

export const APPROVAL_FORM = {
  type: 'object',
  properties: { approve: { type: 'boolean', title: 'Allow this', default: false } },
  required: ['approve'],
};

interface Ruling {
  readonly subject: string;
  readonly rule: string;
}

/** Every refusal and every question to the person passes through here, so that observers hear of it. */
@injectable()
export class Approvals {
  constructor(@inject(Events) private readonly events: Events) {}

  refuse({ subject, rule, message }: Ruling & { message: string }): ToolError {
    this.events.emit({ type: 'refusal', subject, rule });
    return new ToolError(message, { code: ErrorCodes.REFUSED });
  }

  async ask({ subject, rule, question }: Ruling & { question: string }, call: Call): Promise<ApprovalEvent['outcome']> {
    const { action, content } = await call.ask(printable(question), APPROVAL_FORM);
    const approved = action === 'accept' && content?.approve === true;
    const outcome = action === 'unavailable' ? action : approved ? 'approved' : 'declined';
    this.events.emit({ type: 'approval', subject, rule, outcome });
    return outcome;
  }
}

/** The agent wrote part of the question, and must not be able to hide or reorder what the person reads. */
function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|\p{Cf}/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}
