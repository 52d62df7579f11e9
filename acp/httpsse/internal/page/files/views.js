// Each node of the model has a view: an element, and a function that brings it up to date.

import {arrange} from './dom.js';

const makers = {}, views = new WeakMap();

// define says, by kind of node, what makes its view.
export const define = kinds => Object.assign(makers, kinds);

export const elementOf = node => views.get(node)?.element;

// show makes parent show nodes.
export function show(parent, nodes) {
  arrange(parent, nodes.map(node => {
    if (!views.has(node)) views.set(node, makers[node.kind](node));
    const view = views.get(node);
    if (view.revision !== node.revision) view.update?.();
    view.revision = node.revision;
    if (node.parent === node.thread) view.element.classList.toggle('undone', node.thread.undone.has(node.turnId));
    return view.element;
  }));
}
