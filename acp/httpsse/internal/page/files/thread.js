// The thread as a user thinks of it: prompts, steps and messages.

import {app, batch} from './app.js';
import {call} from './call.js';
import {part} from './content.js';
import {$, disclosure, h, refresh, replace, setText} from './dom.js';
import {about, cost, count, duration} from './format.js';
import {markdown} from './markdown.js';
import {touch} from './model.js';
import {compaction, errors, hookChanges, prune} from './notes.js';
import {receipt} from './receipt.js';
import {define, show} from './views.js';

let highlighted;

export function showThread() {
  const {thread, first, running} = app;
  if (highlighted !== app.selected) {
    touch(highlighted);
    touch(highlighted = app.selected);
  }
  $('welcome').hidden = !!app.sessionId;
  $('earlier').hidden = !thread || !first;
  setText($('earlier'), `Show earlier (${first} more)`);
  show($('thread'), thread?.nodes.slice(first) ?? []);
  refresh($('queued'), [thread?.steering, thread?.prompts, running], () => [
    thread?.steering.map(content => bubble(running ? 'Steering, for the next step' : 'Steering, kept for the next turn', content.map(part))),
    running && thread.prompts.map(({text}) => bubble('Runs after this turn', h('p', text))),
  ]);
}

$('earlier').addEventListener('click', () => {
  const scroller = $('scroller'), fromEnd = scroller.scrollHeight - scroller.scrollTop;
  app.first = Math.max(app.first - batch, 0);
  app.draw();
  scroller.scrollTop = scroller.scrollHeight - fromEnd;
});

const sources = {steering: 'Steering', blocked: 'Withheld from the model'};
const bubble = (label, content) => h('div.user', label && h('small', label), content);

function user({source, content, typed}) {
  const parts = () => h('div', (content ?? []).map(part));
  if (source === 'context') return {element: h('div.note.told', disclosure(['Told to the model: ', h('i', content?.[0]?.text?.slice(0, 200).replace(/<\/?system-note>/g, ''))], parts))};
  return {element: bubble(sources[source], typed ? disclosure(typed, parts) : parts())};
}

const note = ({tone, text, detail}) => ({element: h('div.note', {'data-tone': tone}, h('p', text), detail && h('p', detail))});

// A message gets its class late, and that changes only colours, so nothing moves.
function message(node) {
  const element = h('div.message'), render = markdown(element);
  return {element, update() {
    element.dataset.class = node.class ?? 'streaming';
    render(node.text);
  }};
}

function reasoning(node) {
  const gist = h('span'), text = h('p'), element = h('details.reasoning', h('summary', h('b', 'Reasoning'), gist), text);
  return {element, update() {
    setText(gist, node.text.slice(0, 200) || 'sealed by the provider');
    setText(text, node.text);
  }};
}

function step(node) {
  const label = h('button.label', {title: 'Inspect this step'});
  const body = h('div'), element = h('section.step', label, body);
  element.addEventListener('click', event => {
    if (event.target.closest('.step') !== element || event.target.closest('.link')) return;
    app.pinned = node;
    app.redraw();
  });
  return {element, update() {
    const {usage, miss} = node.requests.at(-1) ?? {};
    const text = [
      `Step ${node.number}`, node.end && duration(node.end - node.start),
      usage && `${about(usage)}${count(usage.input)} in, ${about(usage)}${count(usage.output)} out`, node.spent.priced && cost(node.spent),
    ].filter(Boolean).join(' · ');
    if (label.firstChild?.data !== text) replace(label, text, miss && h('span.tag.warning', 'cache miss'));
    label.setAttribute('aria-pressed', node === app.selected);
    show(body, node.nodes);
  }};
}

define({user, note, message, reasoning, step, call, compaction, prune, errors, hookChanges, receipt});
