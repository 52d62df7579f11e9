// What stands under the thread: the plan, the open ask, and the box to write in.

import {post} from './api.js';
import {diff, fields} from './content.js';
import {$, h, replace, setText} from './dom.js';
import {form} from './form.js';
import {parseOr, visible} from './format.js';
import {markdown} from './markdown.js';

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
    if (!steered) await act(app, 'prompt', {text, forms: true});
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
  const answer = body => app.attempt(() => act(app, 'answer', {askId: ask.askId, ...body}));
  const buttons = ask.options.map(({kind, id = kind, label}, i) => h(i || ask.fields ? 'button' : 'button.primary', {
    type: 'button', 'data-answer': id, onclick: () => answer({answer: id}),
  }, label));
  const who = ask.thread?.parent ? 'A subagent' : 'The agent';
  if (ask.fields) replace(panel, h('h2', `${who} asks`), form(ask, buttons, values => answer({values})));
  else replace(panel, h('h2', ask.title ?? [`${who} wants to call `, h('code', ask.name)]), details(ask, app.thread.cwd), h('div.options', buttons));
  // The panel takes the focus and not its button, so that no stray key answers.
  if (!$('text').value && !$('create').open) panel.focus();
}

// details shows what is to be allowed: the changes, the call's text for the user, or else its arguments.
function details(ask, cwd) {
  const text = parseOr(ask.arguments)?.[ask.thread?.roles.get(ask.name)?.text], prose = h('div.message');
  if (typeof text === 'string') markdown(prose)(visible(text));
  return h('div.details', ask.reason && h('p', ask.reason),
    ask.changes?.map(change => diff(change, cwd)) ?? [prose.firstChild ? prose : fields(ask.arguments), ask.paths?.map(path => h('p.quiet', path))]);
}
