// What a call printed or returned.

import {setText} from './dom.js';
import {visible} from './format.js';

// showOutput keeps the end of a running command in sight, unless the user has scrolled away from it.
export function showOutput(element, {result, output, child}) {
  const live = !result, text = result?.text ?? output;
  const atEnd = !element.dataset.live || element.scrollHeight - element.scrollTop - element.clientHeight < 24;
  element.hidden = !text || !!child && result?.outcome === 'ok'; // its report is the last message of its thread
  setText(element, visible(live || result.exit ? asPrinted(text) : text));
  if (atEnd && (live || element.dataset.live)) element.scrollTop = element.scrollHeight;
  if (live) element.dataset.live = true;
}

// A control sequence, a string such as a title or a link, or a short escape. The last may be unfinished.
const escapes = /\x1b(?:\[[0-?]*[ -/]*(?:[@-~]|$)|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*(?:[0-~]|$))|\x07/g;

// asPrinted leaves out colours and other commands to a terminal, and keeps the last state of a line that was redrawn.
function asPrinted(text) {
  return text.replace(escapes, '').split('\n').map(line => line.split('\r').findLast(Boolean) ?? '').join('\n').replace(/[^\n]?\x08/g, '');
}
