import type { ProcessRequest } from '../src/contract';
import { element, problem } from './dom';
import { closing, fetchView, type ToolResult } from './host';
import { replyView, show, startPage } from './page';
import { ProcessCard } from './process-card';

/** The least time between two looks, which is what keeps a flood of output from flooding the page. */
const PAUSE_MS = 500;

const card = new ProcessCard(() => void watch());
let target: ProcessRequest = {};
let reply: ToolResult | undefined;
let latestWatch = 0;

/** Follows the process until it ends, or a later watch takes over. */
async function watch(): Promise<void> {
  const own = ++latestWatch;
  const isCurrent = () => own === latestWatch && !closing.aborted;
  try {
    for (let seen: string | undefined; isCurrent();) {
      const view = await fetchView('process', { ...target, output: card.details.open, seen });
      if (!isCurrent()) return;
      if (view.session) {
        if (document.body.lastChild !== card.root) show(card.root);
        card.update(view, view.session);
        if (view.session.state === 'finished') return;
      } else if (reply) {
        show(replyView('No longer tracked', reply));
        return;
      }
      seen = view.version;
      await new Promise((resume) => setTimeout(resume, PAUSE_MS));
      if (document.hidden)
        await new Promise((resume) => document.addEventListener('visibilitychange', resume, { once: true }));
    }
  } catch (error) {
    if (!isCurrent()) return;
    const retry = element('button', '', 'Try again');
    retry.addEventListener('click', () => void watch());
    show(reply && replyView('Reply', reply), element('div', 'body', problem(error), retry));
  }
}

card.details.addEventListener('toggle', () => void watch());

startPage({
  input({ command }) {
    if (typeof command !== 'string') return;
    target = { command };
    void watch();
  },
  async render(subject, result) {
    reply = result;
    if (subject?.pid === undefined) {
      latestWatch++;
      show(replyView(result.isError ? 'Failed' : 'Reply', result));
    } else {
      target = subject;
      await watch();
    }
  },
});
