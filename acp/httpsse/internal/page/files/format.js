// Numbers, times and calls, in few words.

export function count(n) {
  if (n < 1000) return String(n);
  const [scaled, unit] = n < 999500 ? [n / 1e3, 'k'] : [n / 1e6, 'M'];
  return +scaled.toFixed(scaled < 100 ? 1 : 0) + unit;
}

export function duration(ms) {
  if (ms < 1) return '<1 ms';
  if (ms < 1000) return `${ms} ms`;
  if (ms < 60000) return `${(ms / 1000).toFixed(1)} s`;
  if (ms < 3600000) return `${Math.floor(ms / 60000)} min ${Math.floor(ms / 1000) % 60} s`;
  return `${Math.floor(ms / 3600000)} h ${Math.floor(ms / 60000) % 60} min`;
}

// about marks figures that are estimates.
export const about = ({estimated}) => estimated ? '≈' : '';

// cost is in US dollars. A small one must not read as free.
export function cost({cost = 0, priced, unpriced, estimated}) {
  if (!priced) return 'unknown';
  const amount = cost > 0 && cost < 0.1 ? Math.max(cost, 0.0001).toFixed(cost < 0.01 ? 4 : 3) : cost.toFixed(2);
  return `${unpriced ? '≥' : about({estimated})}$${amount}`;
}

// stepName names the step that is or holds a node, if any does.
export function stepName(node) {
  while (node && node.kind !== 'step') node = node.parent;
  return node && `${node.thread.parent ? 'Subagent' : `Turn ${node.turn}`}, step ${node.number}`;
}

export const percent = (part, whole) => `${whole ? Math.round(100 * part / whole) : 0}%`;

export const plural = (n, noun) => `${n.toLocaleString('en')} ${noun}${n === 1 ? '' : 's'}`;

export function ago(time) {
  const minutes = Math.floor((Date.now() - time) / 60000);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return new Date(time).toLocaleDateString(undefined, {dateStyle: 'medium'});
}

export function parseOr(text, fallback) {
  try {
    return JSON.parse(text);
  } catch {
    return fallback;
  }
}

// visible spells out the characters that could make a command look like another: controls, and marks that turn text round.
export const visible = text => text.replace(/[\0-\b\v\f\x0e-\x1f\x7f\u202a-\u202e\u2066-\u2069]/g, c => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`);

const usualSubjects = ['command', 'question', 'description', 'pattern', 'file_path', 'url', 'name', 'query', 'id', 'code'];

// subject picks what a call is about from arguments that may still be streaming.
// If its tool does not say which that is, it takes the first of the usual ones.
export function subject({name, arguments: args, thread}) {
  const head = args.slice(0, 2000), roles = thread.traits.get(name)?.args ?? {};
  const valueOf = key => {
    const found = /^\w+$/.test(key ?? '') && head.match(new RegExp(`"${key}"\\s*:\\s*"((?:[^"\\\\]|\\\\.)*)`));
    const value = found && visible(parseOr(`"${found[1]}"`, found[1]));
    return value && key === (roles.path ?? 'file_path') ? relative(value, thread.cwd) : value;
  };
  const folder = valueOf(roles.folder);
  return [folder && `in ${relative(folder, thread.cwd)}`, ...[roles.subject, roles.title, roles.script].map(valueOf)].filter(Boolean).join(': ') ||
    usualSubjects.map(valueOf).find(Boolean) || visible(head.match(/\*\*\* \w+ File: ([^\\]+)/)?.[1] ?? '');
}

export function relative(path, cwd) {
  return cwd && path.startsWith(cwd) && /[/\\]/.test(path[cwd.length]) ? path.slice(cwd.length + 1) : path;
}

const deciders = {
  check: 'the check of its arguments', mode: 'the mode', rule: 'a rule', hook: 'a hook',
  user: 'the user', guard: 'a guard', cancel: 'a cancel', crash: 'a crash',
};

export function decision({allowed, by, detail}) {
  if (by === 'nobody') return 'Not allowed: nobody answered';
  if (by === 'skip') return `Skipped: ${detail}`;
  return `${allowed ? 'Allowed' : 'Denied'} by ${deciders[by] ?? by}${detail ? `: ${detail}` : ''}`;
}
