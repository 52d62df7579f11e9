// What stands between the thread and the box: the plan, and why a session is read-only.

import {app} from './app.js';
import {$, h, refresh, setText} from './dom.js';
import {visible} from './format.js';

export function showDock() {
  const {thread} = app, reason = readOnly();
  setText($('following'), reason);
  $('following').hidden = !reason;
  $('following').classList.toggle('waiting', !!thread?.waiting);
  $('composer').hidden = !thread || !!reason;

  const todos = thread?.todos, done = todos?.filter(todo => todo.status === 'completed').length;
  $('plan').hidden = !todos?.length;
  if (!todos?.length) return;
  refresh($('plan').firstElementChild, [todos], () => [h('b', `Plan, ${done} of ${todos.length} done`), ' ', todos.find(todo => todo.status === 'in_progress')?.content]);
  refresh($('plan').lastElementChild, [todos], () => todos.map(todo => h('li', {'data-status': todo.status}, todo.content)));
}

function readOnly() {
  const {thread} = app;
  if (thread?.parentId) return 'This is a subagent’s session, and is read-only.';
  if (!thread || app.holder !== 'other') return '';
  if (thread.waiting) return `Waiting for your answer in the program that has this session open: ${visible(thread.waiting.title ?? '')}`;
  return 'Another process has this session open. You are following its journal, read-only.';
}
