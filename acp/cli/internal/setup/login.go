package setup

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"sluice/acp/cli/internal/flags"
	"sluice/engine/config"
	"sluice/engine/llm"
)

const loginUsage = `Usage: sluice login [flags]

Sets up a provider, tries one request, and makes its model the default.
In a terminal it asks for whatever the flags leave out.

Flags:
  --provider NAME  a preset, such as anthropic, openai or ollama, or a name of your own
  --base-url URL   the server's address, up to and including /v1
  --dialect NAME   chat, responses or messages
  --model NAME     the model, as the server calls it
  --key-stdin      read the key from standard input, and store it
  --key-env NAME   take the key from this variable each time, and store none
  --no-check       save without contacting the server
`

// customName is what a server is called if the user gives only its address.
const customName = "custom"

type login struct {
	src     config.Source
	flags   flags.Set
	account config.Account
	// console is nil when there is nobody to ask.
	console *console
	out     io.Writer
	// guided says that no flag named a provider, so that optional questions are asked too.
	guided, noCheck bool
}

// Login sets up a provider from flags and, in a terminal, from questions. It
// saves nothing unless the provider answers.
func Login(ctx context.Context, src config.Source, args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	l := login{src: src, flags: flags.New("sluice login", loginUsage, stdout), console: newConsole(stdin, stdout), out: stdout}
	l.flags.StringVar(&l.account.Provider, "provider", "", "")
	l.flags.StringVar(&l.account.BaseURL, "base-url", "", "")
	l.flags.StringVar(&l.account.Dialect, "dialect", "", "")
	l.flags.StringVar(&l.account.Model, "model", src.Model, "")
	l.flags.StringVar(&l.account.KeyVariable, "key-env", "", "")
	l.flags.BoolVar(&l.noCheck, "no-check", false, "")
	keyStdin := l.flags.Bool("key-stdin", false, "")
	if err := l.flags.Only(args); err != nil {
		return err
	}
	if *keyStdin {
		if err := l.readKey(ctx, stdin); err != nil {
			return err
		}
	}
	for _, step := range []func(context.Context) error{l.chooseProvider, l.chooseKey, l.chooseModel, l.check} {
		if err := step(ctx); ctx.Err() != nil {
			return ErrCancelled
		} else if err != nil {
			return err
		}
	}
	if err := src.Save(l.account); err != nil {
		return err
	}
	l.report(stderr)
	return nil
}

func (l *login) readKey(ctx context.Context, stdin io.Reader) (err error) {
	switch {
	case l.account.KeyVariable != "":
		return l.flags.Misuse("give --key-stdin or --key-env, not both")
	case l.console != nil:
		l.account.Key, err = l.console.askSecret(ctx, "API key")
	default:
		l.account.Key, err = await(ctx, func() (string, error) {
			lines := bufio.NewScanner(stdin)
			lines.Scan()
			return strings.TrimPrefix(lines.Text(), "\ufeff"), lines.Err()
		})
	}
	if err == nil && l.account.Key == "" {
		return errors.New("--key-stdin: standard input holds no key")
	}
	return err
}

// endpoint is what the answers so far come to; it may yet lack a key or a model.
func (l *login) endpoint() (llm.Endpoint, error) {
	endpoint, err := l.src.Preview(l.account)
	if errors.Is(err, config.ErrNoProvider) {
		err = nil
	}
	return endpoint, err
}

// blame tells whose fault it is that the account is not valid: the settings', or else the flags'.
func (l *login) blame(err error) error {
	if _, broken := l.src.Preview(config.Account{Provider: config.Presets()[0].ID}); broken != nil && !errors.Is(broken, config.ErrNoProvider) {
		return err
	}
	return l.flags.Misuse("%v", err)
}

func (l *login) chooseProvider(ctx context.Context) error {
	switch a := &l.account; {
	case a.Provider != "" || a.BaseURL != "":
		a.Provider = cmp.Or(a.Provider, customName)
		return nil
	case l.console == nil:
		return l.flags.Misuse("there is no terminal to ask on: give --provider or --base-url")
	}
	l.guided = true
	return l.askProvider(ctx)
}

func (l *login) chooseKey(ctx context.Context) error {
	probe := l.account
	probe.Model = "any" // so that only a key can be missing
	endpoint, err := l.src.Preview(probe)
	missing := errors.Is(err, config.ErrNoProvider)
	switch {
	case err != nil && !missing:
		return l.blame(err)
	case l.account.KeyVariable != "" && missing && !l.noCheck:
		return errors.New("--key-env: the variable that it names is not set") // the name may be a key, given by mistake
	case l.account.Key != "" || l.account.KeyVariable != "":
		return nil
	case missing && l.console == nil:
		return l.flags.Misuse("%s needs a key: give --key-stdin or --key-env", address(endpoint))
	case missing:
		for err = nil; err == nil && l.account.Key == ""; {
			err = l.askKey(ctx, "API key")
		}
		return err
	case l.guided && endpoint.Key != "":
		return l.askKey(ctx, "API key (Enter keeps the one that is set)")
	case l.guided:
		return l.askKey(ctx, "API key (Enter for none)")
	}
	return nil
}

// withKey runs a request, and asks for another key for as long as the server refuses the one it has.
func (l *login) withKey(ctx context.Context, request func(llm.Endpoint) error) error {
	for {
		endpoint, err := l.endpoint()
		if err != nil {
			return err
		}
		err = request(endpoint)
		if !hasCode(err, llm.Authentication) || l.console == nil || l.account.KeyVariable != "" {
			return err
		}
		fmt.Fprintln(l.out, printable(err.Error()))
		refused := l.account.Key
		if err := l.askKey(ctx, "Another API key (Enter to go on without)"); err != nil {
			return err
		}
		if l.account.Key == refused {
			return err
		}
	}
}

func (l *login) chooseModel(ctx context.Context) error {
	endpoint, err := l.endpoint()
	if err != nil || l.account.Model != "" {
		return err
	}
	offered, err := l.offeredModels(ctx)
	if err != nil {
		return err
	}
	usual := endpoint.Model
	if len(offered) == 1 {
		usual = offered[0]
	}
	switch {
	case l.console != nil:
		return l.askModel(ctx, offered, usual)
	case usual == "":
		l.showModels(offered)
		return errors.New("choose a model with --model")
	}
	l.account.Model = usual
	return nil
}

// offeredModels lists the server's models. Not every server can, so only a failure to reach it is an error.
func (l *login) offeredModels(ctx context.Context) (ids []string, err error) {
	if l.noCheck {
		return nil, nil
	}
	err = l.withKey(ctx, func(endpoint llm.Endpoint) error {
		models, err := listModels(ctx, endpoint)
		for _, model := range models {
			if model.ID == printable(model.ID) {
				ids = append(ids, model.ID)
			}
		}
		return err
	})
	switch _, fromServer := errors.AsType[*llm.Error](err); {
	case err == nil:
		return ids, nil
	case hasCode(err, llm.Transport) || !fromServer && !errors.Is(err, context.DeadlineExceeded):
		return nil, unsaved(err)
	}
	fmt.Fprintf(l.out, "The server did not list its models: %s\n", printable(err.Error()))
	return nil, nil
}

func (l *login) check(ctx context.Context) error {
	if l.noCheck {
		return nil
	}
	return unsaved(l.withKey(ctx, func(endpoint llm.Endpoint) error {
		fmt.Fprintf(l.out, "Trying %s at %s ...\n", endpoint.Model, address(endpoint))
		return tryRequest(ctx, endpoint)
	}))
}

func unsaved(err error) error {
	if err == nil || errors.Is(err, ErrCancelled) {
		return err
	}
	return fmt.Errorf("nothing was saved: %s", printable(err.Error()))
}

// report says what was saved, and what would keep it from being used.
func (l *login) report(stderr io.Writer) {
	a, dir := l.account, l.src.ConfigDir()
	choice := a.Provider + "/" + a.Model
	fmt.Fprintf(l.out, "Saved in %s. The default model is %s.\n", filepath.Join(dir, "config.yaml"), choice)
	settings, _ := l.src.Open(dir).Load()
	switch origin := settings.KeyOrigin(choice); {
	case origin == "":
	case filepath.IsAbs(origin):
		fmt.Fprintf(l.out, "The key is in %s, which only you can read.\n", origin)
	case a.Key != "":
		fmt.Fprintf(stderr, "Warning: %s is set, and is used instead of the key that was stored.\n", origin)
	default:
		fmt.Fprintf(l.out, "The key is taken from %s, so your editor must start sluice with that set.\n", origin)
	}
	for _, variable := range []string{"SLUICE_BASE_URL", "SLUICE_MODEL", "SLUICE_DIALECT"} {
		if l.src.Getenv(variable) != "" {
			fmt.Fprintf(stderr, "Warning: %s is set, and overrides what was saved.\n", variable)
		}
	}
}
