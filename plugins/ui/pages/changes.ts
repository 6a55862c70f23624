import { changeView, changeViews } from './change';
import { disclosure, element, plural } from './dom';
import { fetchView } from './host';
import { line, replyView, show, startPage } from './page';

async function latestChanges(): Promise<HTMLElement> {
  const { changes, recording, undoTool } = await fetchView('changes', {});
  if (changes.length === 0) {
    return line(element('span', 'muted', recording ? 'No changes yet.' : 'Changes are not being recorded.'));
  }
  const summary = [
    element('b', '', 'Latest changes'),
    element('span', 'subject muted', plural(changes.length, 'change')),
  ];
  return disclosure(summary, () => changes.map((change) => changeView(change, undoTool)));
}

startPage({
  async render(subject, result) {
    const ids = subject?.changeIds;
    if (ids?.length) {
      const views = await changeViews(ids);
      show(...views, views.length === 0 && replyView('Undone, or no longer on record', result));
    } else if (result.isError) show(replyView('Failed', result));
    else show(ids ? replyView('No change on record', result) : await latestChanges());
  },
});
