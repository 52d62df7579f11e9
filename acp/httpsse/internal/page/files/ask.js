// The open ask: a permission, a plan to approve, or a form.

import {app} from './app.js';
import {fields} from './content.js';
import {diffOf} from './diff.js';
import {$, h, replace} from './dom.js';
import {form} from './form.js';
import {visible} from './format.js';

// An ask takes no answer until all of it has been shown for this long, so a click that was meant for something else cannot answer it.
const settleMs = 500;

const panel = $('ask');
let shown, cameFromBox;

panel.addEventListener('focusin', ({relatedTarget}) => {
  if (!panel.contains(relatedTarget)) cameFromBox = relatedTarget === $('text');
});

// The panel takes the focus and not its button, so that no stray key answers.
export const focusAsk = () => panel.focus();

export function showAsk() {
  const ask = app.thread?.asks.values().next().value, key = ask && `${app.thread.id} ${ask.askId}`;
  if (key !== shown) replaceAsk(ask, shown = key);
  // A scroll bar may be invisible, and what is out of sight is allowed too.
  const details = panel.querySelector('.details');
  panel.classList.toggle('more', details?.scrollHeight - details?.scrollTop - details?.clientHeight > 4);
}

function replaceAsk(ask, key) {
  if (panel.contains(document.activeElement)) $(cameFromBox ? 'text' : 'scroller').focus();
  panel.hidden = !ask;
  replace(panel, ask && content(ask, key));
  if (ask && document.activeElement.matches('body, #scroller')) focusAsk();
}

function content(ask, key) {
  const {id} = app.thread;
  let ready = false;
  const setReady = value => {
    ready = value;
    for (const button of buttons) button.setAttribute('aria-disabled', !ready);
  };
  const answer = body => ready && app.attempt(async () => {
    setReady(false);
    await app.act('answer', {askId: ask.askId, ...body}, id).catch(error => {
      setReady(true);
      throw error;
    });
  });
  const buttons = ask.options.map(({kind, id = kind, label}, i) => h(i || ask.fields ? 'button' : 'button.primary', {
    type: 'button', 'data-answer': id, onclick: () => answer({answer: id}),
  }, visible(label)));
  if (ask.fields) buttons.unshift(h('button.primary', 'Answer'));
  // However slow the user's double click is, its second half does not count.
  const options = h('div.options', buttons);
  options.addEventListener('click', event => event.detail > 1 && (event.preventDefault(), event.stopPropagation()), true);

  const diff = ask.changes && diffOf(ask.changes, {whole: true});
  setReady(false);
  Promise.resolve(diff?.loaded).then(complete => {
    if (diff && !complete) diff.element.after(fields(ask)); // nothing is to be allowed unseen
    requestAnimationFrame(() => setTimeout(setReady, settleMs, true)); // a hidden tab gets no frame
  });

  const reason = ask.reason && h('p', visible(ask.reason));
  if (ask.fields) return [h('h2', heading(ask)), form(key, reason, ask.fields, options, values => answer({values}))];
  const subject = diff?.element ?? [(!isQuestion(ask) || hasProse(ask)) && fields(ask), ask.paths?.map(path => h('p.quiet', visible(path)))];
  return [h('h2', heading(ask)), h('div.details', reason, subject), options];
}

// Once a call is approved, an ask is its own question, and not about whether it may run.
const isQuestion = ({thread, toolCallId}) => !!thread?.find(toolCallId)?.approval;

const hasProse = ({thread, name}) => !!thread?.traits.get(name)?.args?.text;

function heading(ask) {
  if (ask.title) return visible(ask.title);
  const who = ask.thread?.parent ? 'A subagent' : 'The agent', tool = h('code', visible(ask.name ?? ''));
  if (!isQuestion(ask)) return [`${who} wants to call `, tool];
  if (hasProse(ask)) return ask.thread.traits.get(ask.name).title ?? tool;
  return [ask.name.startsWith('mcp__') ? tool : who, ' asks'];
}
