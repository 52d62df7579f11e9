// The list of sessions, and the search through all of them.

import {explain, get} from './api.js';
import {app} from './app.js';
import {$, arrange, h, setText} from './dom.js';
import {ago, cost, visible} from './format.js';

const refreshEvery = 3000, typingPause = 150;
export let serverFolder = '';
let pages = 1, rows = new Map(), loading, typing;

const query = () => $('filter').value.trim();

$('filter').addEventListener('input', () => {
  pages = 1;
  loading?.abort();
  clearTimeout(typing);
  typing = setTimeout(refreshSidebar, typingPause);
});
$('older').addEventListener('click', () => {
  pages++;
  refreshSidebar();
});
setInterval(updateSidebar, refreshEvery);

// updateSidebar refreshes the list unasked. A search reads every journal, so it is not repeated.
export function updateSidebar() {
  if (!document.hidden && !loading && (!query() || app.problems.listing)) refreshSidebar();
}

export async function refreshSidebar() {
  loading?.abort();
  const own = loading = new AbortController(), q = query(), found = new Map();
  markCurrent();
  try {
    let cursor = '';
    for (let page = 0; page < pages && cursor !== undefined; page++) {
      const listing = await get(`?${new URLSearchParams({q, cursor})}`, own.signal);
      for (const session of listing.sessions) found.set(session.sessionId, session);
      ({nextCursor: cursor, cwd: serverFolder} = listing);
    }
    $('older').hidden = !cursor;
    $('sessions').dataset.empty = q ? 'No session has those words.' : 'No sessions.';
    showSessions([...found.values()]);
    app.problems.listing = '';
  } catch (error) {
    if (!own.signal.aborted) app.problems.listing = explain(error);
  }
  if (loading === own) loading = null;
  app.redraw();
}

function showSessions(sessions) {
  // Rows are kept, or a refresh would take the keyboard's focus away.
  rows = new Map(sessions.map(s => [s.sessionId, rows.get(s.sessionId) ?? h('li', h('a', h('span'), h('small'), h('q')))]));
  for (const {sessionId, title, cwd, updatedAt, holder, damage, spent, match} of sessions) {
    const link = rows.get(sessionId).firstChild, [name, about, quote] = link.children;
    const facts = [cwd.split(/[/\\]/).at(-1), holder === 'other' ? 'open elsewhere' : ago(Date.parse(updatedAt)), spent?.priced && cost(spent)];
    setText(name, title || (damage ? sessionId : 'New session'));
    setText(about, damage ? 'damaged' : facts.filter(Boolean).join(' · '));
    setText(quote, visible(match?.line ?? ''));
    quote.hidden = !match || match.line === title;
    link.href = `#session=${sessionId}${match ? `&seq=${match.seq}` : ''}`;
    link.title = damage ?? cwd;
    link.dataset.holder = holder;
  }
  arrange($('sessions'), [...rows.values()]);
  markCurrent();
}

function markCurrent() {
  for (const [id, row] of rows) row.firstChild.setAttribute('aria-current', id === app.sessionId);
}
