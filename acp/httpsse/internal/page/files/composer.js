// The box to write in. Each session has its own draft, which outlives a reload.

import {app} from './app.js';
import {$, setText} from './dom.js';
import {followLatest} from './navigate.js';
import {picker} from './picker.js';

const modes = ['ask', 'edit', 'auto', 'plan', 'full'];
const box = $('text'), pickers = {mode: picker('mode'), model: picker('model'), effort: picker('effort')};
let owner = null, sending; // owner is the session whose draft is in the box

const draftOf = id => id === owner ? box.value : localStorage.getItem(`draft ${id}`) ?? '';
const keep = (id, text) => text ? localStorage.setItem(`draft ${id}`, text) : localStorage.removeItem(`draft ${id}`);

box.addEventListener('input', () => keep(owner, box.value));
box.addEventListener('keydown', event => {
  if (event.key === 'Escape') $('scroller').focus();
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  if (!event.repeat) $('composer').requestSubmit(); // one that is held down may have come here from an ask
});
$('composer').addEventListener('submit', event => {
  event.preventDefault();
  if (box.value.trim() && owner === app.thread?.id) sending ??= app.attempt(() => send(app.thread, box.value)).then(() => sending = null);
});
$('stop').addEventListener('click', () => app.attempt(() => app.act('cancel')));

// send steers a running turn, and otherwise starts one. The words stay in the draft until the server has them.
async function send(thread, text) {
  const {id} = thread;
  const steered = app.running && await app.act('steer', {text}, id).catch(error => {
    if (error.code !== 'idle') throw error; // the turn has just ended, or this is a slash command
  });
  if (!steered) thread.expect((await app.act('prompt', {text, forms: true}, id)).turnId, text);
  const rest = draftOf(id).startsWith(text) ? draftOf(id).slice(text.length) : draftOf(id);
  keep(id, rest);
  if (id !== owner) return;
  box.value = rest;
  followLatest();
}

export function showComposer() {
  const {thread, running} = app, state = thread?.state;
  if (owner !== app.sessionId) [box.value, owner] = [draftOf(app.sessionId), app.sessionId];
  $('stop').hidden = !running;
  box.placeholder = running ? 'Steer the running turn' : 'Write to the agent';
  setText($('send'), running ? 'Steer' : 'Send');
  pickers.mode(modes, state?.mode ?? thread?.settings.mode);
  pickers.model(state?.models, state?.model);
  pickers.effort(state?.efforts, state?.effort);
}
