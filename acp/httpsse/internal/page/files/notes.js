// What sluice did or found by itself, each as a line that opens.

import {diffOf} from './diff.js';
import {disclosure, h, refresh, setText} from './dom.js';
import {about, cost, count, plural, relative, subject, visible} from './format.js';
import {goTo} from './navigate.js';
import {requestBody} from './request.js';

const folded = (summary, content, tone) => {
  const element = disclosure(summary, () => h('div', content()));
  element.className = 'note';
  if (tone) element.dataset.tone = tone;
  return {element};
};

const shrinkage = ({before, used}) => before && used ? ` from ${about(before)}${count(before.used)} to ≈${count(used)} tokens` : '';

const triggers = {auto: 'The context was nearly full.', manual: 'It was asked for.', overflow: 'The provider refused the context as too long.'};

export function compaction(node) {
  const summary = h('summary'), body = h('div'), element = h('details.note', {ontoggle: update}, summary, body);
  function update() {
    const {status, error, requests, spent} = node;
    setText(summary, !status ? 'Compacting the context…'
      : status === 'completed' ? `The context was compacted${shrinkage(node)}.` : `The compaction ended: ${error ?? status}`);
    if (!element.open) return;
    refresh(body, [status, requests.length, spent.input], () => [
      h('p', triggers[node.trigger], node.focus && ` Focus: ${node.focus}`, spent.priced > 0 && ` It cost ${cost(spent)}.`),
      requests.map(({number, usage}) => disclosure(
        ['Request, as the model got it', usage && ` · ${about(usage)}${count(usage.input)} in, ${about(usage)}${count(usage.output)} out`],
        () => number ? requestBody(node.thread, `summary-requests/${number}`) : h('p', 'The release that made it did not record it.'))),
      node.summary && h('pre', node.summary),
    ]);
  }
  return {element, update};
}

export function prune(node) {
  const {calls, images} = node, what = [calls.length && plural(calls.length, 'old result'), images && plural(images, 'image')];
  return folded(`Pruned ${what.filter(Boolean).join(' and ')}, which took the context${shrinkage(node) || ' down'}.`, () => [
    h('ul', calls.map(call => h('li', h('button.link', {onclick: () => goTo(call)}, `${call.name} ${subject(call)}`)))),
    node.dir && h('p', `The model can read each again in ${node.dir}`),
  ]);
}

export function hookChanges({changes, record}) {
  const files = new Set(changes.map(change => change.path)).size;
  return folded(`${changes[0]?.hook ?? 'The'} hooks changed ${files ? plural(files, 'file') : 'files'}.`, () => [
    files > 0 && diffOf(changes).element,
    record?.gaps?.map(({path, why}) => h('p', 'Not on record: ', path && `${visible(path)}: `, why)),
  ]);
}

export function errors({files, thread}) {
  const names = some => some.map(file => visible(relative(file.path, thread.cwd))).join(', ');
  const isNew = error => error.new, fresh = files.flatMap(file => file.errors ?? []).filter(isNew).length;
  const open = errorCount(files), unchecked = files.filter(file => file.unchecked);
  const summary = fresh ? `${plural(fresh, 'new error')} in ${names(files.filter(file => file.errors?.some(isNew)))}`
    : open ? `${plural(open, 'error')} still in ${names(files.filter(file => file.errors))}`
      : unchecked.length ? `Not yet checked for errors: ${names(unchecked)}` : `No new errors in ${names(files)}`;
  return folded(summary, () => errorList(files, thread.cwd), fresh && 'error');
}

export const errorCount = files => files.reduce((sum, file) => sum + (file.errors?.length ?? 0) + (file.more ?? 0), 0);

export function errorList(files, cwd) {
  return h('ul.errors', files.map(({path, server = 'Its language server', errors = [], more, unchecked}) => {
    const name = visible(relative(path, cwd));
    return [
      errors.map(({line, message}) => h('li', h('code', `${name}:${line}`), ' ', visible(message))),
      more && h('li', h('code', name), ` and ${more} more`),
      (unchecked || !errors.length) && h('li', h('code', name), ` ${server} ${unchecked ? 'has yet to answer' : 'finds no new error'}`),
    ];
  }));
}
