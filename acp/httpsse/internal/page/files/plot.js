// Context use over a session: each request's input, and how much of it the provider had cached.

import {h, svg} from './dom.js';
import {count, percent} from './format.js';

export function plot(thread, selected, select) {
  const requests = thread.requests.filter(request => request.usage);
  if (!requests.length) return [h('header', h('h2', 'Context')), h('p.quiet', 'No request has completed yet.')];
  const {input, output, window} = requests.at(-1).usage, {spent} = thread;
  const peak = requests.reduce((most, {usage}) => Math.max(most, usage.input), 1);
  // Against a window that is far away, the plot would be a flat line.
  const top = window && window < 3 * peak ? Math.max(window, peak) : roundUp(peak);
  const gap = requests.length > 60 ? 0 : 0.1, columns = Math.max(requests.length, 12);
  const height = tokens => 100 * tokens / top;
  const bars = (style, tokens) => svg(`path.${style}`, {
    d: requests.map((request, i) => `M${i + gap} 100v${-height(tokens(request))}h${1 - 2 * gap}V100z`).join(''),
  });
  const upright = (style, x) => svg(`path.${style}`, {d: `M${x} 0V100`});
  const current = requests.findIndex(request => request.step === selected);
  const use = `${count(input + output)}${window ? ` of ${count(window)} · ${percent(input + output, window)}` : ''}`;

  const picture = svg('svg', {viewBox: `0 0 ${columns} 100`, preserveAspectRatio: 'none', role: 'img', 'aria-label': `Context use by request, now ${use}`},
    bars('fresh', request => request.usage.input),
    bars('cached', request => request.usage.cached ?? 0),
    thread.compactions.map(before => upright('compaction', requests.filter(request => request.number <= before).length)),
    current >= 0 && upright('current', current + 0.5));
  picture.addEventListener('pointerdown', event => {
    const box = picture.getBoundingClientRect();
    select(requests[Math.floor((event.clientX - box.left) / box.width * columns)]?.step);
  });
  return [
    h('header', h('h2', thread.parent ? 'Context of the subagent' : 'Context'), h('span', use)),
    h('div.plot', h('small', top === window ? `${count(top)}, the window` : count(top)), picture),
    h('p.legend', h('span', h('i.cached'), 'cached'), h('span', h('i.fresh'), 'not cached'), thread.compactions.length > 0 && h('span', h('i.compaction'), 'compaction')),
    figures({Requests: count(thread.requests.length), 'Tokens in': count(spent.input), 'Cache hits': percent(spent.cached, spent.input), 'Tokens out': count(spent.output)}),
  ];
}

export const figures = values => h('dl.figures', Object.entries(values).map(([name, value]) => h('div', h('dt', name), h('dd', value))));

function roundUp(n) {
  const unit = 10 ** Math.floor(Math.log10(n));
  return unit * [1.5, 2, 3, 4, 5, 6, 8, 10, 15].find(factor => unit * factor >= 1.15 * n);
}
