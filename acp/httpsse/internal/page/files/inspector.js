// The debug view of one step.

import {explain, request} from './api.js';
import {tree} from './content.js';
import {$, h, replace, setText} from './dom.js';
import {count, decision, duration, percent, plural, subject} from './format.js';
import {figures, plot} from './plot.js';
import {timeline} from './timeline.js';

const drawn = new Map(); // what each part of the pane last showed

// draw fills an element, unless it was last filled from the same inputs.
function draw(element, inputs, content) {
  if (drawn.get(element)?.every((input, i) => input === inputs[i])) return;
  drawn.set(element, inputs);
  replace(element, content());
}

export function showInspector(app) {
  const step = app.selected, thread = step?.thread ?? app.thread;
  draw($('context'), [thread, step, thread?.requests.length, thread?.spent.input, thread?.compactions.length], () => thread && plot(thread, step, app.select));
  $('step').hidden = !step;
  if (!step) return;

  setText($('step-name'), `${thread.parent ? 'Subagent' : `Turn ${step.turn}`}, step ${step.number}`);
  $('latest').hidden = !app.pinned;
  const now = step.end ?? (app.running ? Date.now() : step.events.at(-1).time);
  draw($('overview'), [step, step.events.length, Math.floor(now / 100)], () => overview(step, now));

  const section = (id, inputs, content) => $(id).open && draw($(id).lastElementChild, inputs, content);
  section('request', [step, step.requests.length], () => step.requests.map(attempt => requestBody(thread, attempt, step.requests.length > 1)));
  section('response', [step, step.revision], () => step.requests.map(attempt => response(step, attempt)));
  section('events', [step, step.events.length], () => tree(Object.fromEntries(step.events.map(event => [event.seq, event]))));
}

function overview(step, now) {
  const last = step.requests.at(-1);
  if (!last) return h('p.quiet', 'This step has made no request.');
  const {usage, firstTokenMs} = last, about = usage?.estimated ? '≈' : '';
  const failures = step.requests.filter(attempt => attempt.failure), calls = step.nodes.filter(node => node.committed);
  return [
    h('p.quiet', [last.model, last.provider, last.dialect, last.effort, usage?.cacheWrite && `${count(usage.cacheWrite)} written to the cache`].filter(Boolean).join(' · ')),
    figures({
      'First token': firstTokenMs === undefined && !usage ? '–' : duration(firstTokenMs ?? 0),
      'Tokens in': usage ? about + count(usage.input) : '–',
      'Cache hits': usage && !about ? percent(usage.cached ?? 0, usage.input) : '–',
      'Tokens out': usage ? about + count(usage.output) : '–',
    }),
    h('h3', 'Timeline', h('small', duration(now - step.start))),
    timeline(step, now),
    failures.length > 0 && [h('h3', 'Failed attempts'), h('ul.findings', failures.map(failure))],
    calls.length > 0 && [h('h3', 'Approvals'), h('ul.findings', calls.map(approval))],
  ];
}

function failure({failure: {attempt, code, message, retry, retryInMs}}) {
  return h('li.bad', h('p', h('b', `Attempt ${attempt}`), ` ${code}`), message, retry && h('div', `Tried again after ${duration(retryInMs ?? 0)}`));
}

function approval(call) {
  const {name, approval} = call;
  const tone = !approval ? 'open' : approval.allowed ? 'good' : 'bad';
  return h(`li.${tone}`, h('p', h('b', name), ' ', subject(call)), approval ? decision(approval) : 'Not decided yet');
}

function requestBody(thread, attempt, numbered) {
  const element = h('div', h('p.quiet', 'Loading…'));
  request(`/${encodeURIComponent(thread.id)}/requests/${attempt.number}`)
    .then(response => response.text())
    .then(text => replace(element,
      h('p.caption', numbered && `Attempt ${attempt.attempt} · `, plural(new Blob([text]).size, 'byte'),
        h('button', {onclick: event => navigator.clipboard.writeText(text).then(() => setText(event.target, 'Copied'))}, 'Copy JSON')),
      tree(JSON.parse(text))))
    .catch(error => replace(element, h('p.quiet', explain(error))));
  return element;
}

function response(step, attempt) {
  const block = (label, text) => [h('small', label), h('pre', text)];
  return [
    h('p.caption', [step.requests.length > 1 && `Attempt ${attempt.attempt}`, attempt.status ?? 'streaming', attempt.finish].filter(Boolean).join(' · ')),
    step.nodes.filter(node => node.request === attempt).map(node => node.kind === 'call'
      ? block(`call of ${node.name}`, node.arguments)
      : block(node.kind === 'reasoning' ? 'reasoning' : `${node.class ?? 'streaming'} text`, node.text)),
    attempt.failure?.discarded && block('discarded', attempt.failure.discarded),
  ];
}
