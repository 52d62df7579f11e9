// Following a session: connect first, then read the history, and resume after a drop.

import {get, request, Refusal} from './api.js';

// follow tells the listener of a session until the signal aborts or the server refuses:
//   reset(events)   start over from these
//   event(event)    the next one
//   state(payload)  a task_state, which the open asks then follow
//   lost()          the connection has dropped, and is being tried again
export async function follow(id, listener, signal) {
  const path = `/${encodeURIComponent(id)}`;
  let lastId = null;
  for (let delay = 100; !signal.aborted; delay = Math.min(2 * delay, 3000)) {
    const attempt = new AbortController(), either = AbortSignal.any([signal, attempt.signal]);
    try {
      const response = await request(`${path}/events`, {signal: either, headers: lastId ? {'last-event-id': lastId} : {}});
      for await (const {id, data} of messages(response.body)) {
        if (signal.aborted) return;
        if (data.type === 'resync_required') {
          lastId = null;
        } else if (data.type === 'task_state') {
          if (!lastId) listener.reset(upTo(data.payload, (await get(path, either)).events));
          listener.state(data.payload);
          delay = 100;
        } else {
          listener.event(data);
        }
        lastId = id ?? lastId;
      }
    } catch (error) {
      if (error instanceof Refusal && error.code !== 'closed') throw error;
    }
    attempt.abort();
    if (!signal.aborted) listener.lost();
    await new Promise(resolve => setTimeout(resolve, delay));
  }
}

// upTo gives the session as it stood at a snapshot. What the history has beyond that is on the channel too.
function upTo(snapshot, history) {
  return history.filter(e => e.seq <= snapshot.seq).concat(snapshot.live).sort((a, b) => a.seq - b.seq);
}

// messages reads server-sent events. EventSource would, but it cannot send the token in a header.
async function* messages(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = '', id;
  for (let read; !(read = await reader.read()).done;) {
    const lines = read.value.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const line of lines) {
      if (line.startsWith('id: ')) id = line.slice(4);
      else if (line.startsWith('data: ')) yield {id, data: JSON.parse(line.slice(6))};
      else if (line === '') id = undefined;
    }
  }
}
