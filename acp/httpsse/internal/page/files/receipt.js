// The card that closes a turn which changed files.

import {disclosure, h} from './dom.js';
import {cost, plural, relative, visible} from './format.js';
import {showTab} from './inspector.js';
import {errorCount, errorList} from './notes.js';

const statuses = {
  passed: ['good', 'passed'], failed: ['bad', 'failed'], unknown: ['warning', 'ran, but how it ended was not seen'],
  stale: ['warning', 'ran only before the last change'], not_run: ['warning', 'did not run'],
};

function verdict(checks) {
  const have = status => checks.filter(check => check.status === status).length, passed = have('passed');
  if (have('failed')) return ['bad', `${plural(have('failed'), 'check')} failed`];
  if (!passed) return ['warning', have('unknown') ? 'no check is known to have passed' : 'nothing was checked'];
  return passed < checks.length ? ['warning', `${passed} of ${checks.length} checks passed`] : ['good', `${plural(passed, 'check')} passed`];
}

export function receipt({files = [], moreFiles = 0, unrecorded, checks = [], errors = [], moreErrors = 0, spent, thread}) {
  const [tone, words] = verdict(checks), open = errorCount(errors) + moreErrors;
  const element = disclosure([
    h('b', 'Receipt'), h('span', `${plural(files.length + moreFiles, 'file')} changed`), h(`span.${tone}`, words),
    open > 0 && h('span.bad', `${plural(open, 'error')} open`), spent.priced > 0 && h('span', cost(spent)),
  ], () => h('div',
    h('ul', files.map(({path, action}) => h('li', h('code', visible(relative(path, thread.cwd))), ' ', action)), moreFiles > 0 && h('li', `and ${moreFiles} more`)),
    unrecorded && h('ul', unrecorded.map(command => h('li', h('code', visible(command)), ' may have changed more'))),
    checks.length > 0 && h('ul', checks.map(({command, status, detail}) => {
      const [tone, words] = statuses[status] ?? ['warning', status];
      return h('li', h('code', visible(command)), ' ', h(`span.${tone}`, words), detail && `: ${visible(detail)}`);
    })),
    errors.length > 0 && errorList(errors, thread.cwd),
    h('button.link', {onclick: () => showTab('changes')}, 'Show the session’s diff')));
  element.className = 'receipt';
  return {element};
}
