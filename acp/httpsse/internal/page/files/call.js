// A call's card: one line, which opens to all that is known of the call.

import {app} from './app.js';
import {fields, part} from './content.js';
import {diffOf} from './diff.js';
import {h, refresh, setText} from './dom.js';
import {decision, duration, parseOr, plural, relative, subject, visible} from './format.js';
import {phase} from './model.js';
import {showOutput} from './output.js';
import {loadChild} from './subagent.js';
import {show} from './views.js';

export function call(node) {
  const name = h('b'), about = h('span.subject'), tags = h('span.tags'), status = h('small');
  const input = h('div'), nested = h('div.nested'), child = h('div.child'), output = h('pre.output'), changes = h('div'), ending = h('div');
  const element = h('details.call', {ontoggle: update}, h('summary', h('i'), name, about, tags, status), input, nested, child, output, changes, ending);
  let revealed;

  function update() {
    const {result, approval, thread} = node, now = result || app.running ? phase(node) : 'interrupted';
    element.dataset.phase = now;
    setText(name, node.name);
    setText(about, subject(node));
    setText(status, result ? endingOf(node) : now === 'running' && node.status || stages[now]);
    refresh(tags, [result, node.written, node.nodes.length, node.pruned], () => tagsOf(node));
    if (node.child?.relayed && !revealed) element.open = revealed = true;
    if (!element.open) return;

    // A subagent's thread and an edit's diff say the same as the arguments, better.
    const plain = !node.child && !(node.changes.length && !node.changes.flat().some(change => change.stored) && thread.traits.get(node.name)?.kind === 'edit');
    refresh(input, [node.arguments, plain, approval], () => [
      plain && fields(node),
      isMended(node) && remark(`Mended. The model wrote a call of ${visible(node.written.name)}, with:`, h('pre', visible(node.written.arguments))),
      approval?.arguments && remark('A hook replaced the arguments with:', h('pre', visible(approval.arguments))),
    ]);
    show(nested, node.nodes);
    showOutput(output, node);
    refresh(changes, [node.changes.length], () => node.changes.map(diffs));
    refresh(ending, [result, approval, node.pruned], () => outcome(node));
    if (!node.child) return;
    show(child, node.child.nodes);
    if (!node.child.relayed && (result || app.holder !== 'server')) loadChild(node);
  }
  return {element, update};
}

// diffs keeps what hooks did apart from what the call did.
function diffs(changes) {
  const own = changes.filter(change => !change.hook), hooked = changes.filter(change => change.hook);
  return [own.length > 0 && diffOf(own).element, hooked.length > 0 && [remark(`${hooked[0].hook} hooks then changed:`), diffOf(hooked).element]];
}

const stages = {writing: 'being written', waiting: 'waiting to run', asking: 'waiting for you', running: 'running', interrupted: 'interrupted'};

// These calls were not allowed, though nobody said no.
const undecided = {skip: 'skipped', nobody: 'not answered', crash: 'interrupted'};

function endingOf({result: {outcome, exit, durationMs}, approval}) {
  const ending = undecided[approval?.by] ?? exit?.signal ?? (exit?.code ? `exit ${exit.code}` : outcome !== 'ok' && outcome);
  return [ending, approval?.allowed && duration(durationMs ?? 0)].filter(Boolean).join(' · ');
}

// A call through another tool differs from what was written, and is no slip for that.
function isMended({name, arguments: args, written, via}) {
  if (!written || written.name !== via) return !!written;
  const carried = parseOr(written.arguments);
  return carried?.name !== name || JSON.stringify(carried.arguments ?? {}) !== JSON.stringify(parseOr(args));
}

function tagsOf(node) {
  const {name, thread, parent, result, nodes, changes, pruned} = node;
  const files = new Set(changes.flat().filter(change => change.kind !== 'folder').map(change => change.path)).size;
  const expected = thread.traits.get(name)?.kind === 'edit' ? 1 : 0;
  return [
    result?.refusals && h('span.tag.warning', 'sandbox refused'),
    parent === thread && h('span.tag', 'run by sluice'),
    isMended(node) && h('span.tag', 'mended'),
    nodes.length > 0 && h('span.tag', plural(nodes.length, 'call')),
    files > expected && h('span.tag', `${plural(files, 'file')} changed`),
    pruned && h('span.tag', 'pruned'),
  ];
}

const remark = (...content) => h('div.remark', content);

function outcome({approval, result, pruned, thread}) {
  const {gaps, unconfined} = result?.record ?? {};
  return [
    result?.images?.map(part),
    result?.refusals && h('ul.remark.refusals', result.refusals.map(sentence => h('li', visible(sentence)))),
    gaps && remark('Not on record, so neither shown nor undone:', h('ul', gaps.map(({path, why}) => h('li', path && `${visible(relative(path, thread.cwd))}: `, why)))),
    pruned && remark('This result was later pruned: the model now has a stub in its place.'),
    approval && remark(decision(approval), unconfined && '. It ran outside the sandbox.'),
  ];
}
