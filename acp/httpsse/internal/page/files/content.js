// Showing data: arguments, figures, images and JSON.

import {disclosure, h} from './dom.js';
import {about, cost, count, parseOr, percent, plural, visible} from './format.js';
import {markdown} from './markdown.js';

const isTree = value => value !== null && typeof value === 'object';

// fields shows a call's arguments by name, or as they are if they are not an object. Text for the user, such as a plan, is Markdown.
export function fields({name, arguments: args, thread}) {
  const parsed = parseOr(args), prose = thread?.traits.get(name)?.args?.text;
  if (!isTree(parsed)) return args && h('pre', visible(args));
  if (typeof parsed[prose] === 'string' && Object.keys(parsed).length === 1) {
    const element = h('div.message');
    markdown(element)(visible(parsed[prose]));
    return element;
  }
  return h('dl.fields', Object.entries(parsed).map(([name, value]) => [
    h('dt', visible(name)), h('dd', visible(typeof value === 'string' ? value : JSON.stringify(value, null, 2))),
  ]));
}

// figures shows what one request or many have spent, if that is known yet.
export function figures(spent) {
  const values = spent ? [cost(spent), about(spent) + count(spent.input), hits(spent), about(spent) + count(spent.output)] : [];
  return h('dl.figures', ['Cost', 'Tokens in', 'Cache hits', 'Tokens out'].map((name, i) => h('div', h('dt', name), h(values[i] === 'unknown' ? 'dd.quiet' : 'dd', values[i] ?? '–'))));
}

const hits = spent => spent.estimated && !spent.cached ? '–' : about(spent) + percent(spent.cached ?? 0, spent.input);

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
