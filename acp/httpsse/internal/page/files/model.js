// A session's events, folded into a tree of what is to be shown. There is no DOM here.
//
// Each node has a kind, a parent and a revision. A change raises the revision
// of the node and of its ancestors, so a view can pass over all the rest.

const maxOutput = 64 * 1024;

export function touch(node) {
  for (; node; node = node.parent) node.revision++;
}

export class Thread {
  revision = 0;
  seq = 0;
  nodes = [];
  steps = [];
  requests = []; // every attempt of every step
  compactions = []; // for each, how many requests came before it
  spent = {input: 0, cached: 0, output: 0};
  settings = {};
  roles = new Map(); // by tool, which argument plays which role
  asks = new Map();
  todos = [];
  undone = new Set();
  turns = 0;
  step = null; // the one in progress
  #named = new Map(); // messages, calls and compactions, by id
  #children = new Map();

  // A subagent's thread has its call as its parent.
  constructor(id, parent) {
    this.id = id;
    this.parent = parent;
  }

  get root() {
    return this.parent?.thread.root ?? this;
  }

  apply(event) {
    const {type, payload, origin = []} = event;
    const thread = origin.reduce((outer, id) => outer?.#children.get(id), this);
    // An open ask comes again on each connection, so it is known by its id and not by its seq.
    if (type === 'ask.opened') return this.#openAsk(payload, thread, event.time);
    if (type === 'ask.closed') return this.#closeAsk(payload.askId);
    if (event.seq <= this.seq || !thread) return;
    this.seq = event.seq;
    thread.relayed ||= thread !== this;
    thread.#fold(event);
  }

  #openAsk(ask, thread, time) {
    const call = thread?.#named.get(ask.toolCallId);
    this.asks.set(ask.askId, {...ask, thread, call});
    touch(change(call, call?.approval ? {questioning: true} : {asked: time})); // once approved, the question is the call's own
  }

  #closeAsk(id) {
    touch(change(this.asks.get(id)?.call, {questioning: false}));
    this.asks.delete(id);
  }

  #fold(event) {
    const stepBefore = this.step;
    this.turnId = event.turnId;
    touch(folds[event.type]?.(this, event.payload, event.time) ?? this);
    const step = this.step ?? stepBefore;
    if (step && event.type !== 'model.streaming' && event.type !== 'tool.updated') {
      step.events.push(event);
      touch(step);
    }
  }

  add(kind, fields) {
    const parent = this.step ?? this;
    const node = {kind, parent, thread: this, revision: 0, turnId: this.turnId, ...fields};
    parent.nodes.push(node);
    return node;
  }

  // named finds a node by its id, or adds it.
  named(kind, id, fields) {
    if (!this.#named.has(id)) this.#named.set(id, this.add(kind, {id, ...fields}));
    return this.#named.get(id);
  }

  message(id, reasoning) {
    return this.named(reasoning ? 'reasoning' : 'message', id, {text: '', request: this.requests.at(-1)});
  }

  call(id) {
    return this.named('call', id, {name: '', arguments: '', output: '', request: this.requests.at(-1)});
  }

  adopt(id, call) {
    this.#children.set(id, call.child = new Thread(id, call));
    return call;
  }
}

const endings = {
  cancelled: 'The turn was cancelled.',
  interrupted: 'The turn was interrupted: its process ended.',
  max_tokens: 'The reply reached the model’s output limit.',
  max_turn_requests: 'The turn reached its limit of steps.',
  refusal: 'The model refused.',
  blocked: 'A hook stopped the turn.',
};

const change = (node, fields) => node && Object.assign(node, fields);

// Each fold returns the node that it changed, if any.
const folds = {
  'session.meta': (t, p) => change(t, {cwd: p.cwd, parentId: p.parent}),
  'session.title': (t, p) => change(t, {title: p.title}),
  'session.state': (t, p) => change(t, {state: p}),
  'session.briefing': (t, p) => p.tools?.forEach(tool => t.roles.set(tool.name, tool.traits?.args)),
  'setting.change': (t, p) => void (t.settings[p.name] = p.value),
  'todo.list': (t, p) => change(t, {todos: p.items ?? []}),
  'user.message': (t, p) => t.add('user', p),
  'agent.remark': (t, p) => t.add('message', {text: p.text, class: 'remark'}),
  'session.notice': (t, p) => t.add('note', {tone: p.severity, text: p.title, detail: p.detail}),

  'turn.start': t => change(t, {running: true, turns: t.turns + 1}),
  'turn.end'(t, p) {
    change(t, {running: false, step: null});
    if (p.failure) return t.add('note', {tone: 'error', text: p.failure.message});
    if (p.reason !== 'end_turn') return t.add('note', {text: endings[p.reason] ?? p.reason});
  },
  'session.rewind'(t, p) {
    for (const turn of p.turns) p.redo ? t.undone.delete(turn) : t.undone.add(turn);
  },

  'step.start'(t, p, time) {
    t.step = null; // damage may have taken the last one's end
    t.step = t.add('step', {number: p.step, turn: t.turns, start: time, nodes: [], requests: [], events: []});
    t.steps.push(t.step);
  },
  'step.end'(t, p, time) {
    change(t.step, {end: time});
    t.step = null;
  },
  'request.begin'(t, p, time) {
    const request = {...p, number: t.requests.length + 1, step: t.step, start: time};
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
    if (p.retry) return t.add('note', {tone: 'warning', text: `Attempt ${p.attempt} failed, and is tried again: ${p.message}`});
  },
  'token.usage'(t, p) {
    for (const key in t.spent) t.spent[key] += p[key] ?? 0;
    if (!p.summary) change(t.requests.at(-1), {usage: p});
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

  'tool.call': (t, p, time) => change(t.call(p.toolCallId), {provisional: false, name: p.name, arguments: p.arguments, committed: time}),
  'approval.decision': (t, p, time) => change(t.call(p.toolCallId), {approval: p, decided: time}),
  'tool.updated'(t, p, time) {
    const call = t.call(p.toolCallId);
    return change(call, {started: call.started ?? time, status: p.status ?? call.status, output: (call.output + (p.output ?? '')).slice(-maxOutput)});
  },
  'tool.result': (t, p, time) => change(t.call(p.toolCallId), {result: p, output: '', started: time - (p.durationMs ?? 0), ended: time}),
  'subagent.pointer': (t, p) => t.adopt(p.childId, t.call(p.toolCallId)),

  'compaction.begin': (t, p) => t.named('note', p.compactionId, {text: 'Compacting the context…'}),
  'compaction.end'(t, p) {
    const done = p.status === 'completed';
    if (done) t.compactions.push(t.requests.length);
    return change(t.named('note', p.compactionId), {
      text: done ? 'The context was compacted.' : `The compaction ended: ${p.error ?? p.status}`, folded: p.summary,
    });
  },
};

// phase says where a call stands: one of its outcomes, or a stage on the way.
export function phase(call) {
  if (call.result) return call.result.outcome;
  if (call.provisional) return 'writing';
  if (call.approval) return call.questioning ? 'asking' : 'running';
  return call.asked ? 'asking' : 'waiting';
}
