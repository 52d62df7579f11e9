// Starts the page: opens the session in the address, draws it, and takes the keys.

import {explain, get, takeToken} from './api.js';
import {app, batch} from './app.js';
import {focusAsk, showAsk} from './ask.js';
import {showComposer} from './composer.js';
import './create.js';
import {showDock} from './dock.js';
import {$, keepingFocus} from './dom.js';
import {follow} from './feed.js';
import {showHeader} from './header.js';
import {showInspector} from './inspector.js';
import {Thread, touch} from './model.js';
import {followLatest, goTo, keepingEnd, move} from './navigate.js';
import {leaveSidebar, setPane, uncover} from './panes.js';
import {refreshSidebar, updateSidebar} from './sidebar.js';
import {showThread} from './thread.js';

let leave, wantedSeq;

function openSession() {
  takeToken();
  const place = new URLSearchParams(location.hash.slice(1));
  leave?.abort();
  leave = new AbortController();
  wantedSeq = Number(place.get('seq'));
  Object.assign(app, {sessionId: place.get('session'), thread: null, pinned: null, holder: 'none'});
  Object.assign(app.problems, {action: '', channel: ''});
  leaveSidebar();
  refreshSidebar();
  if (app.sessionId) follow(app.sessionId, listener, leave.signal);
  app.redraw();
}

const listener = {
  reset(events, damage) {
    const thread = app.thread = new Thread(app.sessionId);
    for (const event of events) thread.apply(event);
    if (damage) thread.add('note', {tone: 'warning', text: damage});
    app.first = Math.max(thread.nodes.length - batch, 0);
    followLatest();
    const wanted = wantedSeq && thread.nodeAt(wantedSeq);
    wantedSeq = 0;
    requestAnimationFrame(() => thread === app.thread && (wanted ? goTo(wanted) : thread.turns || $('text').focus()));
  },
  event(event) {
    app.thread.apply(event);
    if (event.type === 'turn.end' && !event.origin) updateSidebar();
    app.redraw();
  },
  state({holder, problem = ''}) {
    if (!app.connected) app.problems.action = '';
    Object.assign(app, {connected: true, holder});
    app.problems.channel = problem;
    app.thread.step?.nodes.forEach(touch); // whether they are still running depends on the holder
    if (holder === 'none' && !app.thread.parentId) loadState(app.thread);
    app.redraw();
  },
  lost(refusal) {
    app.connected = false;
    app.problems.channel = refusal ? explain(refusal) : '';
    app.redraw();
  },
  // A browser opens only six connections to a server, so a hidden tab with nothing to watch gives up its own.
  wanted: () => !document.hidden || app.running,
};

// loadState asks what a stored session would run with. If that cannot be told, a prompt will say why.
async function loadState(thread) {
  const state = await get(`/${encodeURIComponent(thread.id)}/state`).catch(() => undefined);
  if (app.holder === 'none') thread.state = state;
  app.redraw();
}

app.paintWith({
  title: showHeader,
  all: () => keepingEnd(() => keepingFocus(() => {
    for (const show of [showHeader, showThread, showDock, showComposer, showAsk, showInspector]) show();
  })),
});

const uncovering = action => () => {
  uncover();
  action();
};
const keys = {
  j: () => move(1),
  k: () => move(-1),
  i: () => setPane('inspector'),
  a: uncovering(focusAsk),
  '/': uncovering(() => $('text').focus()),
  Escape: uncover,
};

addEventListener('keydown', event => {
  if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey || event.target.closest('input, textarea, select, dialog')) return;
  event.preventDefault();
  keys[event.key]();
});
addEventListener('hashchange', openSession);
setInterval(() => app.running && app.connected && app.redraw(), 200); // the timeline grows between events
openSession();
