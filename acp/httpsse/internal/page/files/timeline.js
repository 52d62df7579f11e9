// A step against the clock: its requests, and the tools that overlap them.

import {app} from './app.js';
import {h} from './dom.js';
import {duration, subject} from './format.js';

const meanings = {wait: 'to first token', stream: 'streaming', unseen: 'under way elsewhere', failed: 'failed', approval: 'waiting for you', queued: 'queued', run: 'running'};

// now stands for the end of whatever has not ended.
export function timeline(step, calls, now) {
  const rows = [
    ...step.requests.map(request => requestRow(request, now, step.requests.length > 1)),
    ...calls.map(call => callRow(call, now)),
  ];
  const length = Math.max((step.end ?? now) - step.start, 1), share = ms => `${100 * ms / length}%`;
  const bar = ([kind, from, to]) => h(`i.${kind}`, {
    title: `${meanings[kind]}: ${duration(to - from)}`, style: {left: share(from - step.start), width: share(to - from)},
  });
  const streamEnd = step.requests.at(-1)?.end;
  const used = new Set(rows.flatMap(row => row.spans.map(([kind]) => kind)));
  return [
    h('div.timeline', rows.map(({name, detail, nested, spans, took}) => [
      h('span', {title: detail, 'data-nested': nested}, h('b', name), ' ', detail),
      h('div', spans.map(bar), streamEnd && h('hr', {title: 'The stream ended', style: {left: share(streamEnd - step.start)}})),
      h('small', duration(took)),
    ])),
    h('p.legend', Object.keys(meanings).filter(kind => used.has(kind)).map(kind => h('span', h(`i.${kind}`), meanings[kind]))),
  ];
}

const lasting = spans => spans.filter(([kind, from, to]) => to > from || kind === 'run');

function requestRow({start, end, firstTokenMs, status, attempt, usage}, now, numbered) {
  const unseen = !end && app.holder !== 'server'; // a journal has no deltas
  end ??= now;
  const first = firstTokenMs === undefined && !usage ? end : start + (firstTokenMs ?? 0);
  const whole = status === 'failed' ? 'failed' : unseen && 'unseen';
  const spans = whole ? [[whole, start, end]] : lasting([['wait', start, first], ['stream', first, end]]);
  return {name: 'model', detail: numbered ? `attempt ${attempt}` : '', spans, took: end - start};
}

function callRow(call, now) {
  const {committed, decided = now, started = decided, ended = now} = call;
  const spans = call.approval?.allowed ? [['queued', committed, started], ['run', started, ended]] : [['queued', committed, decided]];
  // An older journal does not say when an ask opened, so all the time until the decision counts as the user's.
  const waits = !call.waits.length && call.approval?.by === 'user' ? [{start: committed, end: decided}] : call.waits;
  spans.push(...waits.map(({start, end = ended}) => ['approval', start, end]));
  const took = ended - (call.approval?.allowed ? started : committed);
  return {name: call.name, detail: subject(call), nested: call.parent.kind === 'call', spans: lasting(spans), took};
}
