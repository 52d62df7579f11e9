// Following a session: connect first, then read the history, and resume after a drop.

import {get, request, Refusal} from './api.js';

// follow tells the listener of a session until the signal aborts. It outlasts a refusal, since another tab may bring a new token.
//   reset(events, damage)  start over from these
//   event(event)           the next one
//   state(payload)         a task_state, which the open asks then follow
//   lost(refusal)          the connection has dropped, and is being tried again
//   wanted()               whether it is worth being connected
export async function follow(id, listener, signal) {
  const place = {path: `/${encodeURIComponent(id)}`, lastId: null};
  for (let delay = 0; !signal.aborted; await pause(delay)) {
    const attempt = new AbortController(), before = place.lastId;
    let refusal;
    document.addEventListener('visibilitychange', () => listener.wanted() || attempt.abort(), {signal: attempt.signal});
    try {
      if (listener.wanted()) await connect(place, listener, AbortSignal.any([signal, attempt.signal]));
    } catch (error) {
      if (error instanceof Refusal && error.code !== 'closed') refusal = error;
    } finally {
      attempt.abort();
    }
    if (!signal.aborted) listener.lost(refusal);
    delay = place.lastId === before ? Math.min(2 * delay + 100, 3000) : 100;
  }
}

// connect reads one connection to its end, and keeps place.lastId at what the listener has had.
async function connect(place, listener, signal) {
  const response = await request(`${place.path}/events`, {signal, headers: place.lastId ? {'last-event-id': place.lastId} : {}});
  for await (const {id, data} of messages(response.body)) {
    signal.throwIfAborted();
    if (data.type === 'resync_required') {
      place.lastId = null;
    } else if (data.type === 'task_state') {
      if (!place.lastId) {
        const {events, damage} = await get(place.path, signal);
        signal.throwIfAborted();
        listener.reset(upTo(data.payload, events), damage);
      }
      listener.state(data.payload);
    } else {
      listener.event(data);
    }
    place.lastId = id ?? place.lastId;
  }
}

// pause ends early if the user comes back to the tab, or another tab stores a token.
const pause = ms => new Promise(resolve => {
  setTimeout(resolve, ms);
  for (const type of ['visibilitychange', 'storage']) addEventListener(type, resolve, {signal: AbortSignal.timeout(ms), capture: true});
});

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
