// What stands under the thread: the plan, the open ask, and the box to write in.

import {post} from './api.js';
import {diff, fields} from './content.js';
import {$, h, replace, setText} from './dom.js';

const modes = ['ask', 'edit', 'auto', 'plan', 'full'];
let shownAsk, shownTodos, sending;

export function setUpDock(app) {
  $('composer').addEventListener('submit', event => {
    event.preventDefault();
    app.attempt(() => send(app));
  });
  $('text').addEventListener('keydown', event => {
    if (event.key === 'Escape') $('scroller').focus();
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    $('composer').requestSubmit();
  });
  $('stop').addEventListener('click', () => app.attempt(() => act(app, 'cancel')));
  for (const name of ['mode', 'model']) {
    $(name).addEventListener('change', () => app.attempt(() => act(app, 'set', {name, value: $(name).value})));
  }
}

export const act = (app, action, body) => post(`/${encodeURIComponent(app.thread.id)}/${action}`, body);

// send steers a running turn, and otherwise starts one. The words stay in the box until the server has them.
async function send(app) {
  const text = $('text').value;
  if (!text.trim() || sending) return;
  sending = true;
  try {
    const steered = app.running && await act(app, 'steer', {text}).catch(error => {
      if (error.code !== 'idle') throw error;
    });
    if (!steered) await act(app, 'prompt', {text});
    if ($('text').value.startsWith(text)) $('text').value = $('text').value.slice(text.length);
    setText($('sent'), steered ? 'Sent. The next step will carry it.' : '');
    app.followLatest();
  } finally {
    sending = false;
  }
}

export function showDock(app) {
  const {thread, running} = app;
  const readOnly = thread?.parentId ? 'This is a subagent’s session, and is read-only.'
    : app.holder === 'other' ? 'Another process has this session open. You are following its journal, read-only.' : '';
  setText($('following'), readOnly);
  $('following').hidden = !readOnly;
  $('composer').hidden = !thread || !!readOnly;
  $('stop').hidden = !running;
  $('text').placeholder = running ? 'Steer the running turn' : 'Write to the agent';
  setText($('send'), running ? 'Steer' : 'Send');
  if (!running || thread.nodes.at(-2)?.source === 'steering') setText($('sent'), '');
  showChoice($('mode'), modes, thread?.state?.mode ?? thread?.settings.mode);
  showChoice($('model'), thread?.state?.models ?? [], thread?.state?.model);
  showPlan(thread?.todos);
  showAsk(app, thread?.asks.values().next().value);
}

function showChoice(select, values, value) {
  select.hidden = !values.includes(value);
  if (values.join() !== [...select.options].map(option => option.value).join()) replace(select, values.map(v => h('option', v)));
  if (select.value !== value) select.value = value;
}

function showPlan(todos) {
  if (todos === shownTodos) return;
  shownTodos = todos;
  $('plan').hidden = !todos?.length;
  if (!todos?.length) return;
  const done = todos.filter(todo => todo.status === 'completed').length, current = todos.find(todo => todo.status === 'in_progress');
  replace($('plan').firstElementChild, h('b', `Plan, ${done} of ${todos.length} done`), ' ', current?.content);
  replace($('plan').lastElementChild, todos.map(todo => h('li', {'data-status': todo.status}, todo.content)));
}

function showAsk(app, ask) {
  const panel = $('ask'), key = ask && `${app.thread.id} ${ask.askId}`;
  if (key === shownAsk) return;
  shownAsk = key;
  if (!ask && panel.contains(document.activeElement)) $('text').focus();
  panel.hidden = !ask;
  if (!ask) return;
  const changes = ask.changes?.map(change => diff(change, app.thread.cwd));
  replace(panel,
    h('h2', ask.title ?? [ask.thread?.parent ? 'A subagent wants to call ' : 'The agent wants to call ', h('code', ask.name)]),
    h('div.details', ask.reason && h('p', ask.reason), changes ?? [fields(ask.arguments), ask.paths?.map(path => h('p.quiet', path))]),
    h('div.options', ask.options.map(({kind, id = kind, label}, i) => h(i ? 'button' : 'button.primary', {
      'data-answer': id, onclick: () => app.attempt(() => act(app, 'answer', {askId: ask.askId, answer: id})),
    }, label))));
  // The panel takes the focus and not its button, so that no stray key answers.
  if (!$('text').value && !$('create').open) panel.focus();
}
