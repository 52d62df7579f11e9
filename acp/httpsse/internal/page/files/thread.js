// The thread as a user thinks of it. Each kind of node has a view: an element,
// and a function that brings it up to date.

import {get, explain} from './api.js';
import {diff, fields, part} from './content.js';
import {arrange, disclosure, h, replace, setText} from './dom.js';
import {count, decision, duration, subject} from './format.js';
import {markdown} from './markdown.js';
import {phase, touch} from './model.js';

const views = new WeakMap();

export const elementOf = node => views.get(node)?.element;

// show makes parent show nodes. The app is that of main.js.
export function show(parent, nodes, app) {
  arrange(parent, nodes.map(node => {
    if (!views.has(node)) views.set(node, kinds[node.kind](node, app));
    const view = views.get(node);
    if (view.revision !== node.revision) view.update?.();
    view.revision = node.revision;
    if (node.parent === node.thread) view.element.classList.toggle('undone', node.thread.undone.has(node.turnId));
    return view.element;
  }));
}

const sources = {steering: 'Steering', blocked: 'Blocked by a hook'};

const kinds = {
  user({source, content, typed}) {
    const parts = () => h('div', (content ?? []).map(part));
    if (source === 'context') return {element: h('div.note', disclosure('A note for the model alone', parts))};
    return {element: h('div.user', sources[source] && h('small', sources[source]), typed ? disclosure(typed, parts) : parts())};
  },

  note(node) {
    const element = h('div.note', {'data-tone': node.tone});
    return {element, update() {
      replace(element, node.folded ? disclosure(node.text, () => h('pre', node.folded)) : h('p', node.text), node.detail && h('p', node.detail));
    }};
  },

  // A message gets its class late, and that changes only colours, so nothing moves.
  message(node) {
    const element = h('div.message'), render = markdown(element);
    return {element, update() {
      element.dataset.class = node.class ?? 'streaming';
      render(node.text);
    }};
  },

  reasoning(node) {
    const gist = h('span'), text = h('p'), element = h('details.reasoning', h('summary', h('b', 'Reasoning'), gist), text);
    return {element, update() {
      setText(gist, node.text.slice(0, 200) || 'sealed by the provider');
      setText(text, node.text);
    }};
  },

  step(node, app) {
    const label = h('button.label', {title: 'Inspect this step'});
    const body = h('div'), element = h('section.step', label, body);
    element.addEventListener('click', event => {
      if (event.target.closest('.step') === element) app.pin(node);
    });
    return {element, update() {
      const usage = node.requests.at(-1)?.usage;
      setText(label, [
        `Step ${node.number}`, node.end && duration(node.end - node.start), usage && `${count(usage.input)} in, ${count(usage.output)} out`,
      ].filter(Boolean).join(' · '));
      label.setAttribute('aria-pressed', node === app.selected);
      show(body, node.nodes, app);
    }};
  },

  call(node, app) {
    const name = h('b'), about = h('span.subject'), status = h('small'), input = h('div'), child = h('div.child'), output = h('div');
    const element = h('details.call', {ontoggle: update}, h('summary', h('i'), name, about, status), input, child, output);
    let shownArguments, revealed, loading;

    function update() {
      element.dataset.phase = phase(node);
      setText(name, node.name);
      setText(about, subject(node));
      setText(status, statusOf(node));
      if (node.child?.relayed && !revealed) element.open = revealed = true;
      if (!element.open) return;
      if (shownArguments !== node.arguments) replace(input, fields(shownArguments = node.arguments));
      replace(output, outcome(node));
      input.hidden = !!(node.child || node.result?.changes); // which say the same, better
      if (!node.child) return;
      show(child, node.child.nodes, app);
      if (!node.child.relayed && (node.result || app.holder !== 'server')) loading ??= loadChild(node, app);
    }
    return {element, update};
  },
};

function statusOf(call) {
  if (!call.result) return call.status ?? {writing: 'being written', waiting: 'waiting to run', asking: 'waiting for you', running: 'running'}[phase(call)];
  const {outcome, exit, durationMs} = call.result;
  const ending = exit?.signal ?? (exit?.code ? `exit ${exit.code}` : outcome !== 'ok' && outcome);
  return [ending, call.approval?.allowed && duration(durationMs ?? 0)].filter(Boolean).join(' · ');
}

function outcome({approval, result, output, child, thread}) {
  const text = result?.text ?? output, told = child && result?.outcome === 'ok';
  return [
    approval?.arguments && [h('p.decision', 'A hook replaced the arguments with:'), fields(approval.arguments)],
    result?.changes?.map(change => diff(change, thread.cwd)),
    text && !told && h('pre', text),
    result?.images?.map(part),
    approval && h('p.decision', decision(approval)),
  ];
}

// loadChild reads a subagent from its own journal, and goes on doing so while another process runs it.
async function loadChild(call, app) {
  for (;;) {
    const last = call.result || app.holder !== 'other' || app.thread !== call.thread.root;
    try {
      for (const event of (await get(`/${encodeURIComponent(call.child.id)}`)).events) call.child.apply(event);
    } catch (error) {
      if (last) touch(call.child.add('note', {tone: 'error', text: explain(error)}));
    }
    app.redraw();
    if (last) return;
    await new Promise(resolve => setTimeout(resolve, 500));
  }
}
