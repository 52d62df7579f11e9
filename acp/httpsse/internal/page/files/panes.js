// The two side panes. In a narrow window one at a time covers the thread, which is then out of the keyboard's reach too.

import {app} from './app.js';
import {$} from './dom.js';

const narrow = matchMedia('(max-width: 799px)'), wide = matchMedia('(min-width: 1100px)');
const panes = ['sidebar', 'inspector'];

export function setPane(id, open = $(id).hidden) {
  const hadFocus = $(id).contains(document.activeElement);
  for (const pane of panes) {
    if (pane === id) $(pane).hidden = !open;
    else if (open && narrow.matches) $(pane).hidden = true;
    $(`toggle-${pane}`).setAttribute('aria-expanded', !$(pane).hidden);
  }
  $('scroller').inert = $('dock').inert = narrow.matches && panes.some(pane => !$(pane).hidden);
  if (open && narrow.matches) $(id).focus();
  else if (!open && hadFocus) $(`toggle-${id}`).focus();
  app.redraw();
}

// uncover closes a pane that lies over the thread.
export function uncover() {
  if (narrow.matches) for (const pane of panes) setPane(pane, false);
}

// leaveSidebar gives the room to a session that has been picked, unless there is room for both.
export function leaveSidebar() {
  if (!wide.matches) setPane('sidebar', !app.sessionId);
}

function fit() {
  setPane('inspector', !narrow.matches);
  setPane('sidebar', wide.matches || !app.sessionId);
}

for (const pane of panes) $(`toggle-${pane}`).addEventListener('click', () => setPane(pane));
narrow.addEventListener('change', fit);
$('inspector').hidden = narrow.matches;
$('sidebar').hidden = !wide.matches;
for (const pane of panes) $(`toggle-${pane}`).setAttribute('aria-expanded', !$(pane).hidden);
