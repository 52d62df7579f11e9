// The session's net diff, in which each changed line leads to the call that made it.

import {explain, get} from './api.js';
import {app} from './app.js';
import {fileList} from './diff.js';
import {$, h, keepingFocus, replace} from './dom.js';
import {stepName, visible} from './format.js';
import {goTo} from './navigate.js';
import {threadOf} from './subagent.js';

let shown = {}, loading = false;

export function showChanges() {
  const {thread} = app;
  if (shown.thread !== thread) {
    shown = {thread, opened: new Map()};
    replace($('changes'), thread && h('p.total', 'Loading the diff…'));
  }
  if (thread && shown.edition !== thread.edition && !loading) load(shown);
}

async function load(view) {
  const {thread} = view;
  loading = true;
  view.edition = thread.edition;
  const net = await get(`/${encodeURIComponent(thread.id)}/diff`).catch(error => ({problem: explain(error)}));
  const text = JSON.stringify(net);
  if (view === shown && text !== view.text) keepingFocus(() => replace($('changes'), content(net, view)));
  view.text = text;
  loading = false;
  app.redraw();
}

function content({problem, files, authors, unrecorded}, {thread, opened}) {
  if (problem) return h('p.total', problem);
  return [
    fileList(files, {opened, author: by => link(thread, authors[by - 1])}),
    unrecorded && h('div.remark', 'Not on record, so not shown:', h('ul', unrecorded.map(what => h('li', visible(what))))),
  ];
}

function link(root, {sessionId, toolCallId, seq}) {
  const find = thread => toolCallId ? thread?.find(toolCallId) : thread?.nodeAt(seq);
  const label = sessionId !== root.id ? 'Subagent' : stepName(find(root)) ?? (toolCallId ? 'Command' : 'Hooks');
  return h('button.link', {title: 'Go to what made this change', onclick: async () => goTo(find(await threadOf(sessionId)))}, label);
}
