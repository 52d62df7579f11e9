// A list that changes one of the session's settings.

import {app} from './app.js';
import {$, h, refresh} from './dom.js';

// picker returns the function that shows the values and the present one. Keys move through the
// values of a closed list, and what they pass must not take effect: that waits for Enter, or for leaving the list.
export function picker(name) {
  const select = $(name);
  let keyed = false, browsing = null, setting = 0; // browsing is the session for which a value is being looked for

  function apply(id) {
    browsing = null;
    setting++;
    app.attempt(() => app.act('set', {name, value: select.value}, id).finally(() => setting--));
  }
  for (const type of ['keydown', 'keypress']) {
    select.addEventListener(type, () => {
      keyed = true;
      setTimeout(() => keyed = false); // a change that the key makes comes at once, and one from the open list later
    });
  }
  select.addEventListener('change', () => keyed ? browsing = app.sessionId : apply(app.sessionId));
  select.addEventListener('blur', () => browsing && document.hasFocus() && apply(browsing));
  select.addEventListener('keydown', event => {
    if (!browsing || !['Enter', 'Escape'].includes(event.key)) return;
    event.preventDefault();
    if (event.key === 'Enter') apply(browsing);
    browsing = null;
    app.redraw();
  });

  return (values = [], value) => {
    select.hidden = !values.includes(value);
    refresh(select, [values.join()], () => values.map(each => h('option', {value: each}, name === 'effort' ? `effort: ${each}` : each)));
    if (browsing !== app.sessionId) browsing = null;
    if (!browsing && !setting && select.value !== value) select.value = value;
  };
}
