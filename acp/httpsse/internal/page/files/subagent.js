// Subagents whose events did not come on the channel, and are read from their own journals.

import {explain, get} from './api.js';
import {app} from './app.js';
import {touch} from './model.js';

const loads = new WeakMap();

// loadChild reads a call's subagent, and goes on doing so while another process runs it. It resolves after the first reading.
export function loadChild(call) {
  if (!loads.has(call)) loads.set(call, read(call));
  return loads.get(call);
}

async function read(call) {
  const last = call.result || app.holder !== 'other' || app.thread !== call.thread.root;
  try {
    for (const event of (await get(`/${encodeURIComponent(call.child.id)}`)).events) call.child.apply(event);
  } catch (error) {
    if (last) touch(call.child.add('note', {tone: 'error', text: explain(error)}));
  }
  app.redraw();
  if (!last) setTimeout(read, 500, call);
}

// threadOf finds a session at any depth. A subagent's id begins with its parent's.
export async function threadOf(id, thread = app.thread) {
  const child = thread.childToward(id);
  if (!child) return thread.id === id ? thread : undefined;
  if (!child.relayed) await loadChild(child.parent);
  return threadOf(id, child);
}
