// A session's figures: how full its context is, what it has spent, and where the cache missed.

import {figures} from './content.js';
import {disclosure, h} from './dom.js';
import {about, count, percent, plural, stepName} from './format.js';
import {reveal} from './navigate.js';
import {plot} from './plot.js';

export function context(thread, selected) {
  const title = h('h2', thread.parent ? 'Context of the subagent' : 'Context');
  if (!thread.measured.length || !thread.context) return [h('header', title), h('p.quiet', 'No request has completed yet.')];
  const {used, window} = thread.context, {requests, summaries, delegated} = thread;
  const use = `${about(thread.context)}${count(used)}${window ? ` of ${count(window)} · ${percent(used, window)}` : ''}`;
  const misses = requests.filter(request => request.miss);
  return [
    h('header', title, h('span', use)),
    plot(thread, selected, use),
    figures(thread.spent),
    h('p.quiet', [
      plural(requests.length + summaries.length + delegated, 'request'),
      summaries.length && `${summaries.length} for compaction`, delegated && `${delegated} by subagents`,
    ].filter(Boolean).join(', ')),
    misses.length > 0 && missList(thread, misses),
  ];
}

function missList(thread, misses) {
  const tokens = misses.reduce((sum, {miss}) => sum + miss.tokens, 0);
  const details = disclosure(`The cache missed ${misses.length === 1 ? 'once' : `${misses.length} times`}, for ${count(tokens)} tokens`,
    () => h('ul.findings', misses.map(({node, miss}) => h('li',
      h('p', h('button.link', {onclick: () => reveal(node)}, stepName(node) ?? 'A request'), ` ${count(miss.tokens)} tokens`), miss.why))),
    thread.showsMisses);
  details.id = 'misses';
  details.addEventListener('toggle', () => thread.showsMisses = details.open);
  return details;
}
