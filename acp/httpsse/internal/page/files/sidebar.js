// The list of sessions, and the dialog that starts one.

import {explain, get, post} from './api.js';
import {$, arrange, h, setText} from './dom.js';
import {ago} from './format.js';

const refreshEvery = 3000;
let sessions = [], pages = 1, serverFolder = '', rows = new Map();

export function setUpSidebar(app) {
  $('filter').addEventListener('input', () => showSidebar(app));
  $('older').addEventListener('click', () => {
    pages++;
    app.attempt(() => refreshSidebar(app));
  });
  $('new').addEventListener('click', () => {
    $('cwd').value = app.thread?.cwd ?? serverFolder;
    setText($('create-problem'), '');
    $('create').showModal();
  });
  $('create-cancel').addEventListener('click', () => $('create').close());
  $('create').addEventListener('submit', async event => {
    event.preventDefault();
    try {
      location.hash = `session=${(await post('', {cwd: $('cwd').value})).sessionId}`;
      $('create').close();
    } catch (error) {
      setText($('create-problem'), explain(error));
    }
  });
  // The session's own channel tells of a server that has gone.
  setInterval(() => document.hidden || refreshSidebar(app).catch(() => {}), refreshEvery);
}

export async function refreshSidebar(app) {
  const found = new Map();
  let cursor = '';
  for (let page = 0; page < pages && cursor !== undefined; page++) {
    const listing = await get(cursor && `?${new URLSearchParams({cursor})}`);
    for (const session of listing.sessions) found.set(session.sessionId, session);
    ({nextCursor: cursor, cwd: serverFolder} = listing);
  }
  sessions = [...found.values()];
  $('older').hidden = !cursor;
  showSidebar(app);
}

export function showSidebar(app) {
  const wanted = $('filter').value.toLowerCase();
  const matching = sessions.filter(s => `${s.title ?? ''} ${s.cwd} ${s.sessionId}`.toLowerCase().includes(wanted));
  // Rows are kept, or a refresh would take the keyboard's focus away.
  rows = new Map(matching.map(s => [s.sessionId, rows.get(s.sessionId) ?? h('li', h('a', {href: `#session=${s.sessionId}`}, h('span'), h('small')))]));
  for (const {sessionId, title, cwd, updatedAt, holder, damage} of matching) {
    const link = rows.get(sessionId).firstChild;
    setText(link.firstChild, title || (damage ? sessionId : 'New session'));
    setText(link.lastChild, damage ? 'damaged' : `${cwd.split(/[/\\]/).at(-1)} · ${holder === 'other' ? 'open elsewhere' : ago(Date.parse(updatedAt))}`);
    link.title = damage ?? cwd;
    link.dataset.holder = holder;
    link.setAttribute('aria-current', sessionId === app.sessionId);
  }
  arrange($('sessions'), [...rows.values()]);
}
