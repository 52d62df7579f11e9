// The dialog that starts a session.

import {explain, post} from './api.js';
import {app} from './app.js';
import {$, setText} from './dom.js';
import {serverFolder} from './sidebar.js';

let creating = false;

$('new').addEventListener('click', () => {
  $('cwd').value = app.thread?.cwd ?? serverFolder;
  setText($('create-problem'), '');
  $('create').showModal();
  $('cwd').select();
});
$('create-cancel').addEventListener('click', () => $('create').close());
$('create').addEventListener('submit', async event => {
  event.preventDefault();
  if (creating) return;
  creating = true;
  try {
    location.hash = `session=${(await post('', {cwd: $('cwd').value})).sessionId}`;
    $('create').close();
  } catch (error) {
    setText($('create-problem'), explain(error));
  }
  creating = false;
});
