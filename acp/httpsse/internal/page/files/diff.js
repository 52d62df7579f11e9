// Diffs. The server makes the lines from the recorded changes, as it does for /diff.

import {explain} from './api.js';
import {app} from './app.js';
import {disclosure, h, replace} from './dom.js';
import {plural, visible} from './format.js';

// Up to this many lines in all, the files are open from the start.
const fewLines = 300;
const fewFiles = 200;

// diffOf shows the changes of one event. loaded says, once they are there, whether each file's lines could be shown.
export function diffOf(changes, options) {
  const element = h('div.diff', h('p.total', 'Loading the diff…'));
  const loaded = app.act('diff', {changes}).then(({files}) => {
    replace(element, fileList(files, options));
    return files.length > 0 && files.every(file => file.hunks);
  }, error => {
    replace(element, h('p.total', `The diff cannot be shown. ${explain(error)}`));
    return false;
  });
  return {element, loaded: loaded.finally(app.redraw)};
}

// fileList shows files. The options are:
//   whole    nothing is folded away
//   author   gives a button that leads to the author with a number
//   opened   by path, whether the user has opened or closed a file; it is kept up to date
export function fileList(files, {whole, author, opened = new Map()} = {}) {
  const sum = name => files.reduce((total, file) => total + (file[name] ?? 0), 0);
  const open = whole || sum('added') + sum('removed') <= fewLines && files.length <= fewFiles;
  const list = some => some.map(file => {
    const details = disclosure(heading(file), () => body(file, author), opened.get(file.path) ?? open);
    details.firstChild.addEventListener('click', () => opened.set(file.path, !details.open));
    return details;
  });
  const rest = whole ? [] : files.slice(fewFiles);
  return [
    files.length !== 1 && h('p.total', files.length ? [plural(files.length, 'file'), counts({added: sum('added'), removed: sum('removed')})] : 'No net change.'),
    list(files.slice(0, files.length - rest.length)),
    rest.length > 0 && disclosure(plural(rest.length, 'more file'), () => h('div', list(rest))),
  ];
}

const counts = ({added = 0, removed = 0}) => added + removed > 0 && h('span.counts', h('span.good', `+${added}`), ' ', h('span.bad', `−${removed}`));

const heading = file => [h('b', visible(file.path)), file.notes && h('span.notes', visible(file.notes.join(', '))), counts(file)];

const tags = {'+': 'ins', '-': 'del', ' ': 'span'};

function body({hunks, by}, author) {
  if (!hunks) return h('p.total', 'No lines to show.', author?.(by));
  return h('div', hunks.map(lines => {
    let button;
    return h('pre', lines.map((line, i) => {
      const starts = line.by && line.by !== lines[i - 1]?.by, own = button = starts ? author?.(line.by) : line.by && button;
      const onclick = event => own && event.target !== own && getSelection().isCollapsed && own.click();
      return [
        h(tags[line.mark], {'data-number': line.mark !== '-' && line.number, onclick}, starts && own, `${line.mark} ${visible(line.text)}`),
        line.unended && line.mark !== ' ' && h('span.unended', 'No newline at the end of the file'),
      ];
    }));
  }));
}
