// One step at a glance: its figures, its timeline, and why each thing went as it did.

import {figures} from './content.js';
import {h} from './dom.js';
import {cost, count, decision, duration, subject, visible} from './format.js';
import {timeline} from './timeline.js';

// A script may make thousands of calls. Its card has them all.
const maxNested = 50;

export function overview(step, now) {
  const last = step.requests.at(-1);
  if (!last) return h('p.quiet', 'This step has made no request.');
  const {usage, firstTokenMs, miss} = last, {spent} = step, failures = step.requests.filter(attempt => attempt.failure);
  const calls = step.nodes.filter(node => node.committed).flatMap(withNested), others = spent.priced + spent.unpriced - (usage ? 1 : 0);
  const findings = (title, items) => items.length > 0 && [h('h3', title), h('ul.findings', items)];
  return [
    h('p.quiet', [
      last.model, last.provider, last.dialect, last.effort,
      (firstTokenMs !== undefined || usage) && `first token after ${duration(firstTokenMs ?? 0)}`,
      usage?.cacheWrite && `${count(usage.cacheWrite)} written to the cache`,
    ].filter(Boolean).join(' · ')),
    figures(usage && {...usage, priced: usage.priced ? 1 : 0}),
    others > 0 && spent.priced > 0 && h('p.quiet', `With its subagents and compactions, the step cost ${cost(spent)}.`),
    findings('Cache miss', miss ? [h('li', h('p', `${count(miss.tokens)} tokens that had been sent before were not cached`), miss.why)] : []),
    h('h3', 'Timeline', h('small', duration(now - step.start))),
    timeline(step, calls, now),
    calls.filter(call => call.nodes.length > maxNested).map(call => h('p.quiet', `${call.name} made ${call.nodes.length - maxNested} more calls, which its card lists.`)),
    findings('Failed attempts', failures.map(failure)),
    findings('Refused by the sandbox', calls.filter(call => call.result?.refusals).map(call => h('li', named(call), visible(call.result.refusals.join(' '))))),
    findings('Approvals', calls.map(approval)),
  ];
}

const withNested = call => [call, ...call.nodes.slice(0, maxNested).flatMap(withNested)];

const named = call => h('p', h('b', call.name), ' ', subject(call));

function failure({failure: {attempt, code, message, retry, retryInMs}}) {
  return h('li.bad', h('p', h('b', `Attempt ${attempt}`), ` ${code}`), message, retry && h('div', `Tried again after ${duration(retryInMs ?? 0)}`));
}

function approval(call) {
  const {approval} = call, tone = !approval ? 'open' : approval.allowed ? 'good' : 'bad';
  return h(`li.${tone}`, {'data-nested': call.parent.kind === 'call'}, named(call), approval ? decision(approval) : 'Not decided yet');
}
