// The bar above the thread, the tab's title, and what has gone wrong.

import {app} from './app.js';
import {$, setText} from './dom.js';

$('release').addEventListener('click', () => app.attempt(() => app.act('close')));

export function showHeader() {
  const {thread} = app, title = thread ? thread.title ?? 'New session' : 'sluice', state = status();
  const problem = Object.values(app.problems).find(Boolean) ?? '';
  document.title = state === 'waiting for you' ? `● ${title}` : title;
  document.body.classList.toggle('live', app.running && app.connected);
  setText($('title'), title);
  setText($('folder'), thread?.cwd ?? '');
  setText($('status'), state);
  $('status').dataset.state = state;
  $('release').hidden = app.holder !== 'server' || app.running || !thread?.title;
  setText($('problem'), problem);
  $('problem').hidden = !problem;
}

function status() {
  if (!app.thread) return '';
  if (!app.connected) return 'disconnected';
  if (!app.thread.running) return {server: 'idle', other: 'following', none: 'stored'}[app.holder];
  if (!app.running) return 'interrupted';
  return app.thread.waiting ? 'waiting for you' : 'running';
}
