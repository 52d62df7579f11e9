// Building and updating DOM. Strings only ever become text nodes or attribute values.

export const $ = id => document.getElementById(id);

// h makes an element: h('a.link', {href}, 'text'). Children that are false, null or undefined are left out.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  return fill(document.createElement(tag), classes, children);
}

export function svg(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), classes, children);
}

function fill(element, classes, children) {
  if (classes.length) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (name === 'style') Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return replace(element, children);
}

export function replace(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

// setText leaves equal text alone, so that a selection holds and a screen reader does not repeat itself.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// arrange makes elements the children of parent, and does not move those that are in place.
export function arrange(parent, elements) {
  const wanted = new Set(elements);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstChild;
  for (const element of elements) {
    if (element === next) next = next.nextSibling;
    else parent.insertBefore(element, next);
  }
}

const shown = new WeakMap(); // what each element was last filled from

// refresh fills an element, unless it was last filled from the same inputs.
export function refresh(element, inputs, content) {
  if (shown.get(element)?.every((input, i) => input === inputs[i])) return;
  shown.set(element, inputs);
  replace(element, content());
}

// keepingFocus makes a change. If that takes away the control that had the focus, the focus goes to the nearest place that lasts.
export function keepingFocus(change) {
  const focused = document.activeElement, pane = focused.parentElement?.closest('#scroller, #inspector, #sidebar');
  change();
  if (focused.checkVisibility() || ![focused, document.body].includes(document.activeElement)) return;
  [pane, $('text'), $('scroller')].find(place => place?.checkVisibility()).focus({preventScroll: true});
}

// disclosure is a <details> whose content is built when it is first opened.
export function disclosure(summary, content, open) {
  const details = h('details', {open: !!open}, h('summary', summary));
  if (open) details.append(content());
  else details.addEventListener('toggle', () => details.append(content()), {once: true});
  return details;
}
