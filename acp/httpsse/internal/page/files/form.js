// An ask that is a form.

import {h} from './dom.js';
import {visible} from './format.js';

// form shows an ask's fields above the given buttons, and gives submit the values by the fields' names.
export function form({reason, fields}, buttons, submit) {
  const onsubmit = event => {
    event.preventDefault();
    const data = new FormData(event.target);
    submit(Object.fromEntries(fields.map(({name}) => [name, data.getAll(name).filter(value => value.trim())])));
  };
  return h('form', {onsubmit},
    h('div.details', reason && h('p', visible(reason)), fields.map(fieldset)),
    h('div.options', h('button.primary', 'Answer'), buttons));
}

function fieldset({name, title, description, choices = [], multiple, text}) {
  const hint = choices.length ? 'Another answer, or a note' : 'Your answer';
  return h('fieldset',
    h('legend', visible(title)),
    description && h('p', visible(description)),
    choices.map(choice => h('label',
      h('input', {type: multiple ? 'checkbox' : 'radio', name, value: choice.label}),
      visible(choice.label), choice.description && h('span.quiet', visible(choice.description)))),
    text && h('input', {type: 'text', name, placeholder: hint, 'aria-label': hint, autocomplete: 'off'}));
}
