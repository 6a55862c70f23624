export type Child = Node | string | false | undefined;

/** Characters that show as nothing, or reorder the text around them. */
const INVISIBLE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069]/g;

const visible = (text: string) =>
  text.replace(INVISIBLE, (character) => `<U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}>`);

/** The only way that anything gets on a page. Strings become text nodes, never markup. */
export function fill<E extends Element>(parent: E, ...children: Child[]): E {
  parent.replaceChildren(...children.flatMap((child) => (typeof child === 'string' ? visible(child) : child || [])));
  return parent;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, className = '', ...children: Child[]) {
  return fill(Object.assign(document.createElement(tag), { className }), ...children);
}

export const plural = (count: number, noun: string) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

export const note = (text: string) => element('p', 'note', text);

export function problem(error: unknown): HTMLElement {
  return Object.assign(element('p', 'problem', error instanceof Error ? error.message : String(error)), {
    role: 'alert',
  });
}

/** A line that opens on a click. What it holds is made when it first opens. */
export function disclosure(summary: Child[], content: () => Child[] | Promise<Child[]>): HTMLDetailsElement {
  const body = element('div', 'body');
  const details = element('details', '', element('summary', '', ...summary), body);
  const load = async () => {
    if (!details.open || body.dataset.loaded) return;
    body.dataset.loaded = 'yes';
    fill(body, note('Loading…'));
    try {
      fill(body, ...(await content()));
    } catch (error) {
      delete body.dataset.loaded;
      fill(body, problem(error));
    }
  };
  details.addEventListener('toggle', () => void load());
  return details;
}

/** A button that runs one action at a time, and shows in `outcome` how it went. */
export function actionButton(label: string, outcome: HTMLElement, action: () => Promise<Child>): HTMLButtonElement {
  const button = element('button', '', label);
  outcome.role = 'status';
  const run = async () => {
    // Unlike `disabled`, this keeps the keyboard's focus.
    if (button.ariaDisabled === 'true') return;
    button.ariaDisabled = 'true';
    fill(outcome, await action().catch(problem));
    button.ariaDisabled = 'false';
  };
  button.addEventListener('click', () => void run());
  return button;
}

/** A box that scrolls, by keyboard too. */
export function scroller(className: string, label: string): HTMLElement {
  return Object.assign(element('div', `scroller ${className}`), { tabIndex: 0, role: 'group', ariaLabel: label });
}
