// The Markdown that models mostly write, built as DOM nodes. HTML in it stays
// text, images are not loaded, and only http and https addresses become links.

import {arrange, h} from './dom.js';

const maxDepth = 8;
const fence = /^\s*(`{3,}|~{3,})[^`]*$/;
const heading = /^(#{1,6}) +(.*)/;
const bullet = /^(\s*)([-*+]|\d{1,9}[.)]) +/;
const quote = /^ {0,3}> ?/;
const rule = /^ {0,3}(-{3,}|\*{3,}|_{3,}) *$/;
const isDivider = line => /^[\s|:-]+$/.test(line) && line.includes('|') && line.includes('-');

// markdown returns a function that shows text in element. Blocks that are as
// they were keep their nodes, so text can be selected while more streams in.
export function markdown(element) {
  let shown = [];
  return text => {
    shown = blocks(text.split(/\r?\n/)).map((block, i) => {
      const source = block.lines.join('\n');
      return shown[i]?.source === source ? shown[i] : {source, node: block.build(block.lines, 0)};
    });
    arrange(element, shown.map(block => block.node));
  };
}

// blocks cuts lines into blocks, each with the function that builds it.
function blocks(lines) {
  const found = [];
  for (let start = 0, end; start < lines.length; start = end) {
    end = start + 1;
    if (!lines[start].trim()) continue;
    const [build, goesOn] = classify(lines, start);
    while (end < lines.length && goesOn(lines[end], end)) end++;
    found.push({build, lines: lines.slice(start, end)});
  }
  return found;
}

function classify(lines, start) {
  const first = lines[start];
  if (fence.test(first)) return [code, (_, i) => i - 1 === start || !closes(first, lines[i - 1])];
  if (heading.test(first)) return [title, () => false];
  if (rule.test(first)) return [() => h('hr'), () => false];
  if (quote.test(first)) return [quotation, line => quote.test(line)];
  if (bullet.test(first)) return [list, (line, i) => inList(line || (lines[i + 1] ?? ''))];
  if (isDivider(lines[start + 1] ?? '')) return [table, line => line.includes('|')];
  return [paragraph, (line, i) => line.trim() && ![fence, heading, quote, bullet].some(p => p.test(line)) && !isDivider(lines[i + 1] ?? '')];
}

const closes = (opening, line) => /^\s*(`+|~+)\s*$/.test(line) && line.trim().startsWith(opening.match(fence)[1]);
const inList = line => bullet.test(line) || /^\s+\S/.test(line);
const dedent = (line, width) => line.slice(Math.min(width, line.length - line.trimStart().length));
const nested = (lines, depth) => depth < maxDepth ? blocks(lines).map(b => b.build(b.lines, depth + 1)) : lines.join('\n');

const paragraph = lines => h('p', inline(lines.join('\n')));
const quotation = (lines, depth) => h('blockquote', nested(lines.map(line => line.replace(quote, '')), depth));

function title([line]) {
  const [, marks, text] = line.match(heading);
  return h(`h${Math.min(marks.length + 2, 6)}`, inline(text));
}

function code([opening, ...lines]) {
  if (lines.length && closes(opening, lines.at(-1))) lines.pop();
  const language = opening.replace(/^[\s`~]+/, '');
  return h('pre', language && h('small', language), lines.map(line => dedent(line, opening.search(/\S/))).join('\n'));
}

function list(lines, depth) {
  const [, margin, marker] = lines[0].match(bullet), items = [];
  let width;
  for (const line of lines) {
    const start = line.match(bullet);
    if (start && start[1].length <= margin.length) items.push([line.slice(width = start[0].length)]);
    else items.at(-1).push(dedent(line, width));
  }
  const content = items.map(item => h('li', nested(item, depth)));
  return /\d/.test(marker) ? h('ol', {start: parseInt(marker)}, content) : h('ul', content);
}

function table([head, , ...rows]) {
  const row = (tag, line) => h('tr', line.trim().replace(/^\||\|$/g, '').split(/(?<!\\)\|/).map(cell => h(tag, inline(cell.trim().replaceAll('\\|', '|')))));
  return h('table', row('th', head), rows.map(line => row('td', line)));
}

// Spans are bounded, so that a mark that is never closed costs little.
const span = /`([^`\n]{1,500})`|\*\*([^\n]{1,500}?)\*\*|(?<![\w*])\*([^\s*][^*\n]{0,500})\*(?![\w*])|\[([^[\]\n]{1,500})\]\((https?:\/\/[^\s()]{1,2000})\)|<(https?:\/\/[^\s<>]{1,4000})>/g;

function inline(text) {
  const parts = [];
  let at = 0;
  for (const match of text.matchAll(span)) {
    const [whole, literal, strong, emphasis, label, target, bare] = match, href = target ?? bare;
    parts.push(text.slice(at, match.index));
    at = match.index + whole.length;
    if (literal) parts.push(h('code', literal));
    else if (strong) parts.push(h('strong', inline(strong)));
    else if (emphasis) parts.push(h('em', inline(emphasis)));
    else parts.push(h('a', {href, title: href, target: '_blank', rel: 'noopener noreferrer'}, bare ?? inline(label)));
  }
  return [parts, text.slice(at)];
}
