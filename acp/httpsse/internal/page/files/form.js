// An ask that is a form.

import {h} from './dom.js';
import {parseOr, visible} from './format.js';

// form shows fields above the given options, and gives submit the values by the fields' names.
// What has been filled in is kept under the key, for a reload or a look at another session.
export function form(key, reason, fields, options, submit) {
  const element = h('form', h('div.details', reason, fields.map(fieldset)), options), inputs = [...element.querySelectorAll('input')];
  const property = input => input.type === 'text' ? 'value' : 'checked', stored = `form ${key}`;
  parseOr(sessionStorage.getItem(stored))?.slice(0, inputs.length).forEach((value, i) => inputs[i][property(inputs[i])] = value);
  element.addEventListener('input', () => sessionStorage.setItem(stored, JSON.stringify(inputs.map(input => input[property(input)]))));
  element.addEventListener('submit', event => {
    event.preventDefault();
    const given = name => inputs.filter(input => input.dataset.field === name && input[property(input)] && input.value.trim());
    submit(Object.fromEntries(fields.map(({name}) => [name, given(name).map(input => input.value)])));
  });
  return element;
}

// A field's own name is not its inputs', where one such as "append" would hide the form's method.
function fieldset({name, title, description, choices = [], multiple, text}, i) {
  const hint = choices.length ? 'Another answer, or a note' : 'Your answer', own = {name: `question_${i}`, 'data-field': name};
  return h('fieldset',
    h('legend', visible(title)),
    description && h('p', visible(description)),
    choices.map(choice => h('label',
      h('input', {...own, type: multiple ? 'checkbox' : 'radio', value: choice.label}),
      visible(choice.label), choice.description && h('span.quiet', visible(choice.description)))),
    text && h('input', {...own, type: 'text', placeholder: hint, 'aria-label': hint, autocomplete: 'off'}));
}
