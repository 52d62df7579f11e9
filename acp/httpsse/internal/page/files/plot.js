// Context use over a session: each request's input, and how much of it the provider had cached.

import {h, svg} from './dom.js';
import {count} from './format.js';
import {reveal} from './navigate.js';

const meanings = {cached: 'cached', fresh: 'not cached', missed: 'cache miss', compaction: 'compaction', prune: 'prune'};

export function plot({measured: requests, cuts, context: {window}}, selected, use) {
  const peak = requests.reduce((most, {usage}) => Math.max(most, usage.input), 1);
  // Against a window that is far away, the plot would be a flat line.
  const top = window && window < 3 * peak ? Math.max(window, peak) : roundUp(peak);
  const gap = requests.length > 60 ? 0 : 0.1, columns = Math.max(requests.length + 0.2, 12);
  const bars = (style, tokens) => svg(`path.${style}`, {
    d: requests.map((request, i) => `M${i + gap} 100v${-100 * tokens(request) / top}h${1 - 2 * gap}V100z`).join(''),
  });
  const upright = (style, x) => svg(`path.${style}`, {d: `M${x} 0V100`});
  const current = requests.findIndex(request => request.node === selected);

  const picture = svg('svg', {viewBox: `0 0 ${columns} 100`, preserveAspectRatio: 'none', role: 'img', 'aria-label': `Context use by request, now ${use}`},
    bars('fresh', ({usage}) => usage.input),
    bars('missed', ({usage, miss}) => miss ? (usage.cached ?? 0) + miss.tokens : 0),
    bars('cached', ({usage}) => usage.cached ?? 0),
    cuts.map(({kind, after}) => upright(kind, after)),
    current >= 0 && upright('current', current + 0.5));
  picture.addEventListener('pointerdown', event => {
    const box = picture.getBoundingClientRect();
    reveal(requests[Math.floor((event.clientX - box.left) / box.width * columns)]?.node);
  });
  const used = new Set(['cached', 'fresh', requests.some(request => request.miss) && 'missed', ...cuts.map(cut => cut.kind)]);
  return [
    h('div.plot', h('small', top === window ? `${count(top)}, the window` : count(top)), picture),
    h('p.legend', Object.keys(meanings).filter(kind => used.has(kind)).map(kind => h('span', h(`i.${kind}`), meanings[kind]))),
  ];
}

function roundUp(n) {
  const unit = 10 ** Math.floor(Math.log10(n));
  return unit * [1.5, 2, 3, 4, 5, 6, 8, 10, 15].find(factor => unit * factor >= 1.15 * n);
}
