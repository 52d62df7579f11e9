// Going to a place in the thread.

import {app} from './app.js';
import {$} from './dom.js';
import {touch} from './model.js';
import {uncover} from './panes.js';
import {elementOf} from './views.js';

const scroller = $('scroller');
let height = 0; // as it was last laid out

// keepingEnd makes a change, and keeps the end of the thread in sight if it was.
export function keepingEnd(change) {
  const atEnd = scroller.scrollHeight - scroller.scrollTop - Math.max(height, scroller.clientHeight) < 40;
  change();
  if (atEnd) scroller.scrollTop = scroller.scrollHeight;
}

// The dock also grows between frames, as when an ask's diff arrives.
new ResizeObserver(() => keepingEnd(() => height = scroller.clientHeight)).observe(scroller);

export function followLatest() {
  app.pinned = null;
  scroller.scrollTop = scroller.scrollHeight;
  app.redraw();
}

// reveal opens a node and all that holds it, selects its step, and brings it into sight.
export function reveal(node) {
  const path = [];
  for (let at = node; at?.parent; at = at.parent) path.unshift(at);
  if (path[0]?.thread !== app.thread) return;
  app.first = Math.min(app.first, app.thread.nodes.indexOf(path[0]));
  app.pinned = path.findLast(at => at.kind === 'step') ?? app.pinned;
  for (const at of path) {
    app.draw();
    if (elementOf(at)?.matches('details')) elementOf(at).open = true;
    touch(at);
  }
  app.draw();
  const element = elementOf(node);
  if (node.kind === 'step') element.firstChild.scrollIntoView({block: 'nearest'});
  else element.scrollIntoView();
  return element;
}

// goTo follows a link: it also marks the node, and takes the keyboard there.
export function goTo(node) {
  uncover();
  const element = reveal(node);
  if (!element) return;
  document.querySelector('.found')?.classList.remove('found');
  element.classList.add('found');
  element.querySelector(':scope > summary, :scope > button')?.focus({preventScroll: true});
}

export function move(by) {
  const steps = app.selected?.thread.steps ?? [];
  reveal(steps[steps.indexOf(app.selected) + by]);
}
