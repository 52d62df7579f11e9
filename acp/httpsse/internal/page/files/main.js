// The page's state, and the loop that draws it: events change the model at
// once, and the screen catches up at most once a frame.

import {explain, takeToken} from './api.js';
import {act, setUpDock, showDock} from './dock.js';
import {$, setText} from './dom.js';
import {follow} from './feed.js';
import {showInspector} from './inspector.js';
import {Thread, touch} from './model.js';
import {refreshSidebar, setUpSidebar, showSidebar} from './sidebar.js';
import {elementOf, show} from './thread.js';

// A long thread is drawn from its end, this many nodes at a time.
const batch = 200;

const app = {
  sessionId: null,
  thread: null,
  holder: 'none',
  pinned: null, // the step that the user chose; without one, the inspector follows the latest

  get selected() {
    return app.pinned ?? app.thread?.steps.at(-1);
  },
  get running() {
    return !!app.thread?.running && app.holder !== 'none';
  },
  redraw() {
    frame ||= requestAnimationFrame(draw);
    if (document.hidden) drawHeader(); // a hidden tab gets no frames, but its title still tells of an ask
  },
  pin(step) {
    app.pinned = step;
    app.redraw();
  },
  // select pins a step and brings it into sight.
  select(step) {
    if (!step) return;
    app.pin(step);
    if (!step.thread.parent) first = Math.min(first, app.thread.nodes.indexOf(step));
    draw();
    elementOf(step)?.firstChild.scrollIntoView({block: 'nearest'});
  },
  followLatest() {
    app.pinned = null;
    $('scroller').scrollTop = $('scroller').scrollHeight;
    app.redraw();
  },
  // attempt runs something that the user asked for, and shows its failure.
  async attempt(action) {
    failure = '';
    try {
      await action();
    } catch (error) {
      failure = explain(error);
    }
    app.redraw();
  },
};

let frame = 0, first = 0, highlighted, connected, leave, failure = '', problem = '';

function openSession() {
  takeToken();
  leave?.abort();
  leave = new AbortController();
  Object.assign(app, {sessionId: new URLSearchParams(location.hash.slice(1)).get('session'), thread: null, pinned: null, holder: 'none'});
  problem = '';
  if (!wide.matches) setPane('sidebar', !app.sessionId);
  showSidebar(app);
  app.attempt(() => Promise.all([refreshSidebar(app), app.sessionId && follow(app.sessionId, listener, leave.signal)]));
  app.redraw();
}

const listener = {
  reset(events, damage) {
    app.thread = new Thread(app.sessionId);
    for (const event of events) app.thread.apply(event);
    if (damage) app.thread.add('note', {tone: 'warning', text: damage});
    first = Math.max(app.thread.nodes.length - batch, 0);
    app.followLatest();
    if (!app.thread.turns) requestAnimationFrame(() => $('text').focus());
  },
  event(event) {
    app.thread.apply(event);
    app.redraw();
  },
  state(snapshot) {
    connected = true;
    app.holder = snapshot.holder;
    problem = snapshot.problem ?? '';
    app.redraw();
  },
  lost() {
    connected = false;
    app.redraw();
  },
  // A browser opens only six connections to a server, so a hidden tab with nothing to watch gives up its own.
  wanted: () => !document.hidden || app.running,
};

function draw() {
  cancelAnimationFrame(frame);
  frame = 0;
  const {thread} = app, scroller = $('scroller');
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
  if (highlighted !== app.selected) {
    touch(highlighted);
    touch(highlighted = app.selected);
  }

  drawHeader();
  $('welcome').hidden = !!app.sessionId;
  $('earlier').hidden = !thread || !first;
  setText($('earlier'), `Show earlier (${first} more)`);
  show($('thread'), thread?.nodes.slice(first) ?? [], app);
  showDock(app);
  if (!$('inspector').hidden) showInspector(app);
  if (atEnd) scroller.scrollTop = scroller.scrollHeight;
}

function drawHeader() {
  const {thread} = app, title = thread ? thread.title ?? 'New session' : 'sluice', state = status();
  document.title = state === 'waiting for you' ? `● ${title}` : title;
  document.body.classList.toggle('live', app.running && connected);
  setText($('title'), title);
  setText($('folder'), thread?.cwd ?? '');
  setText($('status'), state);
  $('status').dataset.state = state;
  $('release').hidden = app.holder !== 'server' || app.running || !thread?.title;
  setText($('problem'), failure || problem);
  $('problem').hidden = !failure && !problem;
}

function status() {
  if (!app.thread) return '';
  if (!connected) return 'disconnected';
  if (app.thread.asks.size) return 'waiting for you';
  if (app.thread.running) return app.running ? 'running' : 'interrupted';
  return {server: 'idle', other: 'following', none: 'stored'}[app.holder];
}

function move(by) {
  const steps = app.selected?.thread.steps ?? [];
  app.select(steps[steps.indexOf(app.selected) + by]);
}

function setPane(id, open = $(id).hidden) {
  $(id).hidden = !open;
  $(`toggle-${id}`).setAttribute('aria-expanded', open);
  app.redraw();
}

const wide = matchMedia('(min-width: 1100px)');
const keys = {j: () => move(1), k: () => move(-1), i: () => setPane('inspector'), '/': () => $('text').focus()};
const clicks = {
  next: keys.j,
  previous: keys.k,
  latest: app.followLatest,
  'toggle-inspector': keys.i,
  'toggle-sidebar': () => setPane('sidebar'),
  release: () => app.attempt(() => act(app, 'close')),
  earlier() {
    const scroller = $('scroller'), fromEnd = scroller.scrollHeight - scroller.scrollTop;
    first = Math.max(first - batch, 0);
    draw();
    scroller.scrollTop = scroller.scrollHeight - fromEnd;
  },
};

for (const [id, action] of Object.entries(clicks)) $(id).addEventListener('click', action);
addEventListener('keydown', event => {
  if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey || event.target.closest('input, textarea, select, dialog')) return;
  event.preventDefault();
  keys[event.key]();
});
addEventListener('hashchange', openSession);
$('inspector').addEventListener('toggle', app.redraw, true);
setInterval(() => app.running && connected && app.redraw(), 200); // the timeline grows between events
setPane('sidebar', wide.matches);
setPane('inspector', matchMedia('(min-width: 800px)').matches);
setUpSidebar(app);
setUpDock(app);
openSession();
