package shell

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sluice/engine/internal/wordlist"
)

// git returns a git command as it would be without the options before its
// subcommand: -C moves its folders. It reports whether those options do nothing else that matters.
func (c Command) git() (_ Command, plain bool) {
	args := c.Args()
	options := c.Words[1 : len(c.Words)-len(args)]
	plain = true
	for i := 0; i < len(options); i++ {
		if options[i].Text != "-C" || i+1 == len(options) || !options[i+1].Known() || options[i+1].glob != "" {
			plain = plain && wordlist.Has("--no-pager -P --no-optional-locks", options[i].Text)
			continue
		}
		i++
		c.Dirs = slices.Clone(c.Dirs)
		for j, dir := range c.Dirs {
			if plain = plain && len(dir) < maxPath; len(dir) < maxPath {
				c.Dirs[j] = join(dir, options[i].Text)
			}
		}
	}
	c.Words = append(c.Words[:1:1], args...)
	return c, plain
}

// gitLook is [Command.Look] for git.
func (c Command) gitLook() (Look, bool) {
	if joinText(c.Words) == "git --version" {
		return Look{}, true
	}
	c, plain := c.git()
	if !plain || len(c.Words) < 2 || slices.ContainsFunc(c.Dirs, inBareRepository) {
		return Look{}, false
	}
	verb, args := c.Words[1].Text, c.Words[2:]
	v := viewer{acts: "--output --ext-diff --textconv --filters --show-signature --help", indirect: "--no-index"}
	switch verb {
	case "status", "log", "show", "diff", "blame", "shortlog", "rev-parse", "rev-list", "ls-files", "ls-tree", "cat-file",
		"merge-base", "show-ref", "for-each-ref", "check-ignore", "describe":
	case "grep":
		v.usage, v.acts = grepUsage, v.acts+" -O --open-files-in-pager"
	case "branch", "tag":
		v.accepts = onlyListsRefs
	case "config": // other settings may hold a token
		v.accepts = func(a arguments) bool {
			return len(a.operands) == 1 && wordlist.Has("user.name user.email", strings.TrimPrefix(joinText(a.all), "--get "))
		}
	case "remote":
		v.accepts = func(a arguments) bool { return len(a.all) == 0 || joinText(a.all) == "-v" }
	case "stash", "worktree", "reflog":
		v.accepts = func(a arguments) bool {
			return len(args) > 0 && wordlist.Has("list show", args[0].Text) || verb == "reflog" && len(a.operands) == 0
		}
	default:
		return Look{}, false
	}
	look, ok := v.look(c, args)
	look.Risk = max(look.Risk, GitConfig)
	if ok && c.showsHistory(verb, v.parse(args)) {
		look.Files = append(look.Files, c.files([]Word{literal(".")}, History)...)
	}
	return look, ok
}

// someCommit stands for the id of a commit that is found only at run time.
const someCommit = "0000000"

var mergeBase = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^"?\$\(git merge-base(?: \w[\w./-]*){2}\)"?(?:\.\.\.?HEAD)?"?$`)
})

// knowMergeBases fills in the $(git merge-base A B) from which a branch is reviewed.
// That is a commit's id or nothing, and to git diff and git log neither is a path or an option.
func (c Command) knowMergeBases() {
	if len(c.Words) < 3 || c.Words[0].Text != "git" || !wordlist.Has("diff log", c.Words[1].Text) {
		return
	}
	for i, word := range c.Words {
		if !word.Known() && mergeBase().MatchString(word.Source) {
			c.Words[i].Text = strings.Replace(word.Text, Unknown, someCommit, 1)
		}
	}
}

// onlyListsRefs accepts the forms of git branch and git tag that make and change nothing.
func onlyListsRefs(a arguments) bool {
	const filters = "-l --list --contains --no-contains --merged --no-merged --points-at"
	filtered := false
	for _, arg := range a.all {
		if !isOption(arg) {
			continue
		}
		options, _, attached := a.split(arg.Text)
		for _, option := range options {
			filtered = filtered || wordlist.Has(filters, option)
			if !wordlist.Has(filters+" -a -r -v --all --remotes --verbose --show-current --no-color", option) && (!attached || !wordlist.Has("--sort --format", option)) {
				return false
			}
		}
	}
	return filtered || len(a.operands) == 0
}

// showsHistory reports whether git may print files as it stored them, and not just their names.
func (c Command) showsHistory(verb string, a arguments) bool {
	patch := a.has("-p -u -U -L -c -m -W --patch-with-stat --patch-with-raw --unified --cc --dd --diff-merges --remerge-diff --word-diff-regex --color-words --binary --check")
	switch verb {
	case "show", "diff", "stash":
		// A file's object is printed whatever the options, and a name with a colon, or an id, may be one.
		summary := slices.ContainsFunc(a.all, func(w Word) bool {
			return wordlist.Has("--stat --shortstat --numstat --name-only --name-status -s", w.Text)
		})
		return patch || !summary && (verb != "stash" || a.all[0].Text == "show") || slices.ContainsFunc(a.operands, namesObject)
	case "log", "reflog":
		return patch
	case "status":
		return a.has("-v --verbose")
	case "grep":
		isRevision := func(w Word) bool {
			dashes := slices.IndexFunc(a.all, func(w Word) bool { return w.Text == "--" })
			return (dashes < 0 || slices.Index(a.all, w) < dashes) && !c.finds(w)
		}
		return a.has("--cached") || len(a.operands) > maxBraces || slices.ContainsFunc(a.operands, isRevision)
	}
	return verb == "cat-file" || verb == "blame" && !slices.ContainsFunc(a.operands, c.finds)
}

func namesObject(w Word) bool {
	return strings.Contains(w.Text, ":") || len(w.Text) >= 4 && strings.Trim(w.Text, "0123456789abcdefABCDEF") == ""
}

// inBareRepository reports whether git, started in dir, might take its
// configuration from ordinary files and not from a .git, which is protected.
func inBareRepository(dir string) bool {
	dir, err := filepath.EvalSymlinks(dir)
	for last := ""; err == nil && dir != last; dir, last = filepath.Dir(dir), dir {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return false
		}
		if _, err := os.Lstat(filepath.Join(dir, "HEAD")); err == nil {
			return true
		}
	}
	return err != nil
}
