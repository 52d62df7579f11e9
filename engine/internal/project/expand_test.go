package project

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func expandBody(body, arguments string, run func(string) string) string {
	return (&Definition{body: body}).Expand(arguments, run)
}

func TestExpand(t *testing.T) {
	for _, c := range []struct{ body, arguments, want string }{
		{"Fix $ARGUMENTS.", ` a "b c" `, `Fix a "b c".`},
		{"Fix it.", "now", "Fix it.\n\nnow"},
		{"Fix it.", "", "Fix it."},
		{"Run:\n```!\na\nb $1\n```\n```sh\nc\n```", "x", "Run:\n(a\nb 'x')\n```sh\nc\n```"},
		{"$1 $0 $ARGUMENTS[2] $3", `a "b c" d`, "b c a d $3"},
		{"$2 $1", "a b", "b a"},
		{"$1 $ARGUMENTS[0]", "a b", "b a"},
		{`$100, $5, \$1, $ARGUMENTS_X`, "a", "$100, $5, $1, $ARGUMENTS_X\n\na"},
		{"$0 $ARGUMENTS", "$1 !`date`", "$1 $1 !`date`"},
		{"$0`date` !$1", "! `date`", "!`date` !`date`"},
		{"On: !`a`\n!`b` but `!` and `c`, wow!`d`", "", "On: (a)\n(b) but `!` and `c`, wow!`d`"},
		{"!`git log $ARGUMENTS`", "a 'b c' ;d", "(git log 'a' 'b c' ';d')"},
		{"!`git log $1 $2`", "a", "(git log 'a' )"},
		{"!`echo \"<$ARGUMENTS>\" '<$ARGUMENTS>'`", "a b", `(echo "<"'a b'">" '<''a b''>')`},
		{"!`echo \"$(cat <$1)\"`", "it's", `(echo "$(cat <'it'"'"'s')")`},
		{"!`awk '{print $1}' \\$1`", "a", "(awk '{print $1}' \\$1)\n\na"},
		{"!`echo $(($1)) ${x:$1} # $1`", "a", "(echo $(($1)) ${x:$1} # $1)\n\na"},
		{"!`cat <<E\n$1 $(echo $1)\nE`", "a", "(cat <<E\n$1 $(echo $1)\nE)\n\na"},
		{"!`echo \"$1`", "a", "(echo \"$1)\n\na"},
	} {
		if got := expandBody(c.body, c.arguments, func(command string) string { return "(" + command + ")\n" }); got != c.want {
			t.Errorf("%q with %q:\n got %q\nwant %q", c.body, c.arguments, got, c.want)
		}
	}
	const output = "$0 !`again`"
	if got := expandBody("!`first` $0", "a", func(string) string { return output }); got != output+" a" {
		t.Errorf("a command's output was expanded: %q", got)
	}
}

func TestExpandSkill(t *testing.T) {
	places := lay(t, "repo", files{"config/skills/my s/SKILL.md": "---\ndescription: x\n---\n" +
		"!`${CLAUDE_SKILL_DIR}/run` ${CLAUDE_PROJECT_DIR} ${CLAUDE_SESSION_ID} ${CLAUDE_PLUGIN_ROOT}"})
	p, dir := load(places), filepath.Join(places.ConfigDir, "skills", "my s")
	skill := open(t, p, p.Command("my-s"))
	want := "Skill my-s. Its relative paths start at " + dir + "\n\n'" + dir + "'/run " + places.Cwd + " s1 ${CLAUDE_PLUGIN_ROOT}\n\ngo"
	if got := skill.Expand("go", func(c string) string { return c }); got != want {
		t.Errorf("got %q", got)
	}
	if p.Command("other") != nil {
		t.Error("an unknown name was expanded")
	}
}

func TestSplitWords(t *testing.T) {
	for text, want := range map[string][]string{
		"":                       nil,
		"a\t b\nc":               {"a", "b", "c"},
		`"a b" 'c d' e\ f ""`:    {"a b", "c d", "e f", ""},
		`--m="say \"hi\"" $HOME`: {`--m=say "hi"`, "$HOME"},
		`don't, it's "open`:      {"don't,", "it's", `"open`},
		`C:\Users\é \\host`:      {`C:\Users\é`, `\\host`},
	} {
		if got := splitWords(text); !slices.Equal(got, want) {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

// FuzzArgumentsStayText holds that a shell finds in the command just the words that were typed.
func FuzzArgumentsStayText(f *testing.F) {
	for _, seed := range []string{"a b", "'; date; '", `"; date; "`, "$(date) `date` $HOME * ~ {a,b}", "a\\\n#b\\", "!`date`"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, arguments string) {
		// The parser that judges here takes neither bad UTF-8, NUL nor CR literally.
		if arguments = strings.TrimSpace(arguments); !utf8.ValidString(arguments) || strings.ContainsAny(arguments, "\x00\r") {
			return
		}
		command := expandBody("!`echo \"<$ARGUMENTS>\" '<$ARGUMENTS>' $ARGUMENTS`", arguments, func(c string) string { return c })
		file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
		if err != nil || len(file.Stmts) != 1 || file.Stmts[0].Redirs != nil {
			t.Fatalf("%q is not one command: %v", command, err)
		}
		got, err := expand.Fields(nil, file.Stmts[0].Cmd.(*syntax.CallExpr).Args...)
		words := slices.DeleteFunc(splitWords(arguments), func(word string) bool { return word == "" })
		if want := append([]string{"echo", "<" + arguments + ">", "<" + arguments + ">"}, words...); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gives %q, %v; want %q", command, got, err, want)
		}
	})
}
