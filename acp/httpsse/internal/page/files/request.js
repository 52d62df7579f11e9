// The body of a request, which the server makes again from the journal.

import {explain, request} from './api.js';
import {tree} from './content.js';
import {h, replace, setText} from './dom.js';
import {plural} from './format.js';

export function requestBody(thread, route, caption) {
  const element = h('div', h('p.quiet', 'Loading…'));
  request(`/${encodeURIComponent(thread.id)}/${route}`)
    .then(response => response.text())
    .then(text => replace(element,
      h('p.caption', caption && `${caption} · `, plural(new Blob([text]).size, 'byte'),
        h('button', {onclick: event => navigator.clipboard.writeText(text).then(() => setText(event.target, 'Copied'))}, 'Copy JSON')),
      tree(JSON.parse(text))))
    .catch(error => replace(element, h('p.quiet', explain(error))));
  return element;
}
