import type { SettingRow, StatusView } from '../src/contract';
import { disclosure, element, note, plural, type Child } from './dom';
import { fetchView } from './host';
import { replyView, show, startPage } from './page';
import { preferenceView } from './preference';

const heading = (text: string) => element('h2', '', text);
const chips = (items: readonly string[]) => element('ul', 'chips', ...items.map((item) => element('li', '', item)));
const row = (label: Child, value: Child) =>
  element('div', 'setting', element('span', '', label), element('div', '', value));

function reachOf({ allowed }: StatusView): string {
  if (!allowed) return 'every folder';
  return allowed.length === 0 ? 'no folder' : plural(allowed.length, 'folder');
}

/** The folders bind the file tools. What binds a command depends on the sandbox, which the findings describe. */
function summaryOf(status: StatusView): string {
  const files = `File tools ${status.canChange ? 'reach' : 'only read'} ${reachOf(status)}`;
  return `${files}; commands are ${status.canRun ? 'on' : 'off'}`;
}

function limitView({ key, value }: SettingRow): HTMLElement {
  const text = (item: unknown) => (typeof item === 'string' ? item : JSON.stringify(item ?? null));
  return row(
    element('code', '', key),
    Array.isArray(value) && value.length > 0 ? chips(value.map(text)) : element('code', '', text(value)),
  );
}

function sections(status: StatusView): Child[] {
  const { allowed, readOnly, denied, findings, limits, plugins, preferences, saveTool } = status;
  return [
    heading('What the agent can reach'),
    row(
      'With file tools',
      allowed?.length ? chips(allowed) : element('b', 'warn', allowed ? 'None' : 'Every folder on this computer'),
    ),
    ...findings.map(({ text, ok }) => element('p', ok ? 'note' : 'note warn', text)),
    disclosure([element('span', 'subject', 'Protected places')], () => [
      row('Read only', chips(readOnly)),
      row('Closed', chips(denied)),
    ]),
    disclosure([element('span', 'subject', 'All limits')], () => limits.map(limitView)),
    element('p', 'note', 'To loosen a limit, run ', element('code', '', 'deskhand config set'), ' in a terminal.'),
    heading('Plugins'),
    chips(plugins.map(({ name, version }) => `${name} ${version}`)),
    heading('Preferences'),
    !saveTool && note('These cannot be changed from here.'),
    ...preferences.map((preference) => preferenceView(preference, saveTool)),
  ];
}

startPage({
  async render(_subject, result) {
    if (result.isError) return void show(replyView('Failed', result));
    const status = await fetchView('status', {});
    const summary = [
      element('b', '', `Deskhand ${status.version}`),
      element('span', 'subject wrap muted', summaryOf(status)),
    ];
    show(disclosure(summary, async () => sections(await fetchView('status', {}))));
  },
});
