// A session's events, folded into a tree of what is to be shown. There is no DOM here.
//
// Each node has a kind, a parent and a revision. A change raises the revision
// of the node and of its ancestors, so a view can pass over all the rest.

import {CacheWatch} from './cache.js';
import {folds} from './folds.js';
import {Spending} from './spending.js';

export function touch(node) {
  for (; node; node = node.parent) node.revision++;
}

export class Thread {
  revision = 0;
  seq = 0;
  nodes = [];
  steps = [];
  step = null; // the one in progress
  turns = 0;
  undone = new Set();
  edition = 0; // rises whenever the net diff may have changed

  requests = []; // every attempt of every step
  summaries = []; // the requests of compactions
  delegated = 0; // how many requests subagents have completed
  measured = []; // the requests of both kinds that have a usage, in order
  cuts = []; // for each compaction and prune, its kind and how many of those came before it
  context; // how many tokens are used, of what window, and whether that is estimated
  spent = new Spending();
  cache = new CacheWatch();

  settings = {};
  traits = new Map(); // by tool
  todos = [];
  asks = new Map();
  waiting = null; // for a person: a title, and the call and subagent concerned
  steering = []; // accepted, and waiting for its step
  prompts = []; // sent from this page, and waiting for their turns

  #named = new Map(); // messages, calls and compactions, by id
  #children = new Map();
  #started = new Set(); // the ids of turns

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
    if (type === 'ask.opened') return this.asks.set(payload.askId, {...payload, thread});
    if (type === 'ask.closed') return this.asks.delete(payload.askId);
    if (event.seq <= this.seq || !thread) return;
    this.seq = event.seq;
    thread.relayed ||= thread !== this;
    thread.#fold(event);
  }

  #fold(event) {
    const stepBefore = this.step;
    this.turnId = event.turnId;
    const node = folds[event.type]?.(this, event.payload, event.time);
    if (node && node !== this) node.seq = event.seq;
    touch(node ?? this);
    const step = this.step ?? stepBefore;
    if (step && event.type !== 'model.streaming' && event.type !== 'tool.updated') {
      step.events.push(event);
      touch(step);
    }
  }

  add(kind, fields, parent = this.step ?? this) {
    const node = {...fields, kind, parent, thread: this, revision: 0, turnId: this.turnId};
    parent.nodes.push(node);
    return node;
  }

  find(id) {
    return this.#named.get(id);
  }

  // nodeAt finds the node that an event was the last to change.
  nodeAt(seq) {
    return this.nodes.flatMap(node => [node, ...node.nodes ?? []]).find(node => node.seq === seq);
  }

  // named finds a node by its id, or adds it.
  named(kind, id, fields, parent) {
    if (!this.#named.has(id)) this.#named.set(id, this.add(kind, {id, ...fields}, parent));
    return this.#named.get(id);
  }

  message(id, reasoning) {
    return this.named(reasoning ? 'reasoning' : 'message', id, {text: '', request: this.requests.at(-1)});
  }

  // A call's nodes are the calls that it makes, its changes a list for each event that had any, and its waits those for a person.
  call(id, parentId) {
    return this.find(id) ?? this.named('call', id, {name: '', arguments: '', output: '', nodes: [], changes: [], waits: [], request: this.requests.at(-1)}, this.find(parentId));
  }

  adopt(id, call) {
    this.#children.set(id, call.child = new Thread(id, call));
    return call;
  }

  // childToward returns the subagent that has an id, or is an ancestor of the one that has.
  childToward(id) {
    return this.#children.get(id) ?? [...this.#children.values()].find(child => id.startsWith(`${child.id}.`));
  }

  // awaited returns the call that a person is asked about or, as long as that is unknown, the nearest that holds it.
  get awaited() {
    const {childId, toolCallId} = this.waiting ?? {};
    let thread = this;
    for (let child; childId && (child = thread.childToward(childId));) thread = child;
    return thread.id === (childId ?? this.id) && thread.find(toolCallId) || (thread === this ? undefined : thread.parent);
  }

  expect(turnId, text) {
    if (this.running && !this.#started.has(turnId)) this.prompts = [...this.prompts, {turnId, text}];
  }

  startTurn() {
    this.#started.add(this.turnId);
    this.prompts = this.prompts.filter(prompt => prompt.turnId !== this.turnId);
    this.running = true;
    this.turns++;
  }
}

// phase says where a call stands: one of its outcomes, or a stage on the way.
export function phase(call) {
  if (call.result) return call.result.outcome;
  if (call.provisional) return 'writing';
  for (let node = call.thread.root.awaited; node; node = node.parent) if (node === call) return 'asking';
  return call.approval ? 'running' : 'waiting';
}
