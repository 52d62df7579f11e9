// What each type of event does to a thread. A fold returns the node that it changed, if any.

import {Spending} from './spending.js';

const maxOutput = 64 * 1024;

const endings = {
  cancelled: 'The turn was cancelled.',
  interrupted: 'The turn was interrupted: its process ended.',
  max_tokens: 'The reply reached the model’s output limit.',
  max_turn_requests: 'The turn reached one of its limits.',
  refusal: 'The model refused.',
  blocked: 'A hook stopped the turn.',
};

const change = (node, fields) => node && Object.assign(node, fields);

const session = {
  'session.meta': (t, p) => change(t, {cwd: p.cwd, parentId: p.parent}),
  'session.title': (t, p) => change(t, {title: p.title}),
  'session.state': (t, p) => change(t, {state: p}),
  'session.briefing'(t, {tools = []}) {
    const offered = JSON.stringify(tools?.map(({name, description, schema}) => [name, description, schema]));
    if (offered !== (t.offered ?? offered)) t.cache.disturb('The tools changed.');
    t.offered = offered;
    for (const tool of tools ?? []) t.traits.set(tool.name, tool.traits);
  },
  'session.waiting'(t, p, time) {
    const before = t.awaited;
    t.waiting = p.ended ? null : p;
    const call = t.awaited ?? before;
    if (p.ended) change(call?.waits.at(-1), {end: time});
    else call?.waits.push({start: time});
    return call;
  },
  'setting.change': (t, p) => void (t.settings[p.name] = p.value),
  'todo.list': (t, p) => change(t, {todos: p.items ?? []}),
  'steering.queued': (t, p) => change(t, {steering: [...t.steering, p.content]}),
  'user.message'(t, p) {
    const taken = ['steering', 'blocked'].includes(p.source) ? t.steering.findIndex(content => JSON.stringify(content) === JSON.stringify(p.content)) : -1;
    if (taken >= 0) t.steering = t.steering.toSpliced(taken, 1);
    return t.add('user', p);
  },
  'agent.remark': (t, p) => t.add('message', {text: p.text, class: 'remark'}),
  'session.notice': (t, p) => t.add('note', {tone: p.severity, text: p.title, detail: p.detail}),

  'turn.start': t => t.startTurn(),
  'turn.receipt': (t, p) => t.add('receipt', p),
  'turn.end'(t, p) {
    change(t, {running: false, step: null, waiting: null, edition: t.edition + 1});
    if (p.reason === 'refusal') t.cache.disturb('A refused turn was left out.');
    if (p.failure) return t.add('note', {tone: 'error', text: p.failure.message});
    if (p.reason !== 'end_turn') return t.add('note', {text: endings[p.reason] ?? p.reason});
  },
  'step.start'(t, p, time) {
    t.step = t.add('step', {number: p.step, turn: t.turns, start: time, nodes: [], requests: [], events: [], spent: new Spending()}, t);
    t.steps.push(t.step);
  },
  'step.end'(t, p, time) {
    change(t.step, {end: time});
    t.step = null;
  },
};

const requests = {
  'request.begin'(t, p, time) {
    const request = {...p, number: t.requests.length + 1, node: t.step, start: time};
    t.requests.push(request);
    t.step?.requests.push(request);
  },
  'request.end'(t, p, time) {
    change(t.requests.at(-1), {...p, end: time});
    // What is not committed by now never will be.
    if (t.step) t.step.nodes = t.step.nodes.filter(node => !node.provisional);
  },
  'attempt.failed'(t, p) {
    change(t.requests.at(-1), {failure: p});
    if (p.dropImages) t.cache.disturb('Images that the provider refused were left out.');
    if (p.retry) return t.add('note', {tone: 'warning', text: `Attempt ${p.attempt} failed, and is tried again: ${p.message}`});
  },
  'token.usage'(t, p) {
    for (const node of [t, t.step, p.summary && t.compaction]) node?.spent?.add(p);
    // A plain retry, and any request of an older release, has no event of its own.
    if (p.summary && !t.compaction?.requests.some(request => !request.usage && request === t.summaries.at(-1))) addSummary(t, {});
    const request = change((p.summary ? t.summaries : t.requests).at(-1), {usage: p});
    if (request) t.measured.push(request);
    if (p.summary) return t.compaction;
    t.context = {used: p.input + p.output, window: p.window, estimated: p.estimated};
    if (request) request.miss = t.cache.judge(request);
  },
  'subagent.usage'(t, p) {
    for (const node of [t, t.step]) node?.spent.add(p);
    t.delegated++;
  },
  'model.streaming'(t, p, time) {
    const request = t.requests.at(-1);
    if (request) request.firstTokenMs ??= time - request.start;
    if (p.messageId) {
      const message = t.message(p.messageId, p.kind.startsWith('reasoning'));
      return change(message, {provisional: true, text: message.text + (p.delta ?? '')});
    }
    const call = t.call(p.toolCallId);
    return change(call, {provisional: true, name: p.name ?? call.name, arguments: call.arguments + (p.delta ?? '')});
  },
  'assistant.message': (t, p) => change(t.message(p.messageId, p.reasoning), {provisional: false, text: p.text, class: p.class}),
};

const calls = {
  'tool.call': (t, p, time) => change(t.call(p.toolCallId, p.parentId), {provisional: false, name: p.name, arguments: p.arguments, written: p.written, via: p.via, committed: time}),
  'approval.decision': (t, p, time) => change(t.call(p.toolCallId), {approval: p, decided: time}),
  'tool.updated'(t, p, time) {
    const call = t.call(p.toolCallId);
    return change(call, {started: call.started ?? time, status: p.status ?? call.status, output: (call.output + (p.output ?? '')).slice(-maxOutput)});
  },
  'tool.result': (t, p, time) => change(withChanges(t.call(p.toolCallId), p), {result: p, output: '', started: time - (p.durationMs ?? 0), ended: time}),
  'files.changed'(t, p) {
    if (p.toolCallId) return withChanges(t.call(p.toolCallId), p);
    t.root.edition++;
    return t.add('hookChanges', {changes: [], ...p});
  },
  'errors.found': (t, p) => t.add('errors', {files: p.files ?? []}),
  'subagent.pointer': (t, p) => t.adopt(p.childId, t.call(p.toolCallId)),
};

function withChanges(call, {changes}) {
  if (changes) call.changes.push(changes);
  if (changes || call.child) call.thread.root.edition++;
  return call;
}

const context = {
  'compaction.begin': (t, p) => t.compaction = t.named('compaction', p.compactionId, {...p, before: t.context, requests: [], spent: new Spending()}),
  'compaction.request': t => addSummary(t, {number: t.summaries.filter(request => request.number).length + 1}),
  'compaction.end'(t, p) {
    if (p.status === 'completed') cut(t, p, 'compaction', 'The conversation was compacted.');
    return change(t.named('compaction', p.compactionId, {requests: [], spent: new Spending()}), p);
  },
  'context.prune'(t, p) {
    const node = t.add('prune', {...p, before: t.context, calls: (p.results ?? []).map(id => t.find(id)).filter(Boolean)});
    for (const call of node.calls) for (let at = change(call, {pruned: true}); at; at = at.parent) at.revision++;
    cut(t, p, 'prune', 'Old results or images were pruned.');
    return node;
  },
  'session.rewind'(t, p) {
    for (const turn of p.turns ?? []) t.undone[p.redo ? 'delete' : 'add'](turn);
    cut(t, p, null, p.redo ? 'Turns were restored.' : 'Turns were undone.');
  },
};

function addSummary(t, request) {
  t.summaries.push(change(request, {node: t.compaction}));
  t.compaction?.requests.push(request);
  return t.compaction;
}

// cut follows anything that rewrites the conversation.
function cut(t, {used, window}, kind, cause) {
  if (used) t.context = {used, window: window ?? t.context?.window, estimated: true};
  if (kind) t.cuts.push({kind, after: t.measured.length});
  t.cache.disturb(cause);
}

export const folds = {...session, ...requests, ...calls, ...context};
