// Showing data: arguments, diffs, images and JSON.

import {disclosure, h} from './dom.js';
import {parseOr, plural, relative, visible} from './format.js';

const isTree = value => value !== null && typeof value === 'object';

// fields shows a call's arguments by name, or as they are if they are not an object.
export function fields(args) {
  const parsed = parseOr(args);
  if (!isTree(parsed)) return args && h('pre', args);
  return h('dl.fields', Object.entries(parsed).map(([name, value]) => [
    h('dt', name), h('dd', visible(typeof value === 'string' ? value : JSON.stringify(value, null, 2))),
  ]));
}

export function diff({path, old = '', new: fresh = '', kind, stored, chmod}, cwd) {
  const name = h('figcaption', relative(path, cwd));
  const summary = kind === 'folder' && 'A folder.' || stored && 'Not shown: it is large, or holds a key.' ||
    chmod && `Mode ${chmod.old.toString(8)} to ${chmod.new.toString(8)}.`;
  if (summary) return h('figure.diff', name, h('pre', summary));
  if (isTree(old) || isTree(fresh)) return h('figure.diff', name, h('pre', 'The content is not UTF-8.'));
  const [before, after] = [old, fresh].map(text => text ? text.replace(/\n$/, '').split('\n') : []);
  const shorter = Math.min(before.length, after.length);
  let head = 0, tail = 0;
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const run = (tag, sign, lines) => lines.length > 0 && h(tag, visible(lines.map(line => `${sign} ${line}`).join('\n')));
  return h('figure.diff', name, h('pre',
    run('span', ' ', before.slice(0, head)),
    run('del', '-', before.slice(head, before.length - tail)),
    run('ins', '+', after.slice(head, after.length - tail)),
    run('span', ' ', before.slice(before.length - tail))));
}

// part shows a piece of a user's message, or an image in a result.
export function part({kind, text, mimeType, data, uri, name}) {
  if (kind === 'image') return h('img', {src: `data:${mimeType};base64,${data}`, alt: 'An attached image'});
  if (kind === 'resource') return disclosure(uri, () => h('pre', text));
  return kind === 'link' ? h('code', uri || name) : h('p', text);
}

// tree shows the members of an object or array. Branches and long strings are built when opened.
export function tree(value) {
  return h('div.tree', Object.entries(value).map(([key, member]) => {
    const label = h('b', key);
    if (isTree(member)) return disclosure([label, h('span', preview(member))], () => tree(member));
    if (typeof member === 'string' && (member.length > 48 || member.includes('\n'))) {
      return disclosure([label, h('span', member.slice(0, 120))], () => h('pre', member));
    }
    return h('p', label, h('span', JSON.stringify(member)));
  }));
}

// preview tells the messages, tools and events of any dialect apart.
function preview(value) {
  if (Array.isArray(value)) return plural(value.length, 'item');
  return [value.role ?? value.type, gist(value)].filter(x => typeof x === 'string' && x).join(': ').slice(0, 120) || '{…}';
}

function gist(value, depth = 0) {
  if (!isTree(value) || depth > 4) return value;
  const key = ['name', 'text', 'thinking', 'content', 'output', 'tool_calls', 'function', 'payload', 0].find(key => value[key]);
  return gist(value[key], depth + 1);
}
