// The pane beside the thread: the session's figures over one step's, or else the net diff.

import {app} from './app.js';
import {showChanges} from './changes.js';
import {tree} from './content.js';
import {context} from './context.js';
import {$, h, refresh, setText} from './dom.js';
import {stepName} from './format.js';
import {followLatest, move} from './navigate.js';
import {overview} from './overview.js';
import {setPane} from './panes.js';
import {requestBody} from './request.js';

const tabs = ['steps', 'changes'];

export function showTab(id) {
  for (const tab of tabs) {
    $(tab).hidden = tab !== id;
    $(`show-${tab}`).setAttribute('aria-pressed', tab === id);
  }
  if ($('inspector').hidden) setPane('inspector', true);
  app.redraw();
}

for (const tab of tabs) $(`show-${tab}`).addEventListener('click', () => showTab(tab));
$('next').addEventListener('click', () => move(1));
$('previous').addEventListener('click', () => move(-1));
$('latest').addEventListener('click', followLatest);
$('inspector').addEventListener('toggle', app.redraw, true);

export function showInspector() {
  if ($('inspector').hidden) return;
  if (!$('changes').hidden) return showChanges();
  const step = app.selected, thread = step?.thread ?? app.thread;
  refresh($('context'), [thread, step, thread?.requests.length, thread?.spent.input, thread?.context], () => thread && context(thread, step));
  $('step').hidden = !step;
  if (!step) return;

  setText($('step-name'), stepName(step));
  $('latest').hidden = !app.pinned;
  const now = step.end ?? (app.running ? Date.now() : step.events.at(-1).time);
  refresh($('overview'), [step, step.events.length, Math.floor(now / 100)], () => overview(step, now));

  const section = (id, inputs, content) => $(id).open && refresh($(id).lastElementChild, inputs, content);
  const caption = attempt => step.requests.length > 1 && `Attempt ${attempt.attempt}`;
  section('request', [step, step.requests.length], () => step.requests.map(attempt => requestBody(thread, `requests/${attempt.number}`, caption(attempt))));
  section('response', [step, step.revision], () => step.requests.map(attempt => response(step, attempt, caption(attempt))));
  section('events', [step, step.events.length], () => tree(Object.fromEntries(step.events.map(event => [event.seq, event]))));
}

function response(step, attempt, caption) {
  const block = (label, text) => [h('small', label), h('pre', text)];
  return [
    h('p.caption', [caption, attempt.status ?? 'under way', attempt.finish].filter(Boolean).join(' · ')),
    step.nodes.filter(node => node.request === attempt).map(node => node.kind === 'call'
      ? block(`call of ${(node.written ?? node).name}`, (node.written ?? node).arguments)
      : block(node.kind === 'reasoning' ? 'reasoning' : `${node.class ?? 'streaming'} text`, node.text)),
    attempt.failure?.discarded && block('discarded', attempt.failure.discarded),
  ];
}
