package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"sluice/engine/config/internal/tree"
	"sluice/engine/internal/textfile"
	"sluice/engine/llm"
)

// An Account is what `sluice login` learns about a provider. An empty field
// keeps what the settings or the preset already say.
type Account struct {
	// Provider is a preset's id, or a name of the user's choosing.
	Provider         string
	BaseURL, Dialect string
	// Key is stored in the key file. KeyVariable names a variable to take it from instead.
	Key, KeyVariable string
	// Model becomes the default.
	Model string
}

// A storedKey is an entry of the key file.
type storedKey struct {
	provider, baseURL, key string
}

// keyFile names no field in its errors: a slip of the hand can make a key of one.
func (d *decoder) keyFile(root *tree.Node) {
	for _, n := range d.fields(root) {
		stored := storedKey{provider: n.Key, baseURL: n.Get("base_url").Text, key: n.Get("key").Text}
		if stored.baseURL == "" || stored.key == "" {
			d.fail(n, "each provider needs a base_url and a key; mend the file, or delete it and run `sluice login`")
		}
		d.keys = append(d.keys, stored)
	}
}

// Preview returns the endpoint that saving the account would make the default.
// While it lacks a key or a model, it comes with an [ErrNoProvider].
func (s Source) Preview(a Account) (llm.Endpoint, error) {
	user, keys, err := s.withAccount(a)
	if err != nil {
		return llm.Endpoint{}, err
	}
	m := s.mergeFiles(user, keys)
	endpoint, err := m.endpoint(m.resolve(a.Provider + "/" + a.Model))
	endpoint.Key = cmp.Or(a.Key, endpoint.Key) // the key to try is the one that was just typed
	return endpoint, err
}

// Save stores the account's key and makes its model the user's default.
func (s Source) Save(a Account) error {
	return s.locked(func() error {
		user, keys, err := s.withAccount(a)
		if err != nil {
			return err
		}
		if a.Key != "" {
			if err := keys.replace(keys.text); err != nil {
				return err
			}
		}
		return user.replace(user.text)
	})
}

// Logout removes the stored keys.
func (s Source) Logout() error {
	path := under(s.ConfigDir(), keysName)
	if _, err := os.Lstat(path); textfile.Absent(err) {
		return nil
	}
	return s.locked(func() (err error) {
		for _, path := range []string{path, path + draftSuffix, realPath(path)} {
			if failure := os.Remove(path); !errors.Is(failure, fs.ErrNotExist) {
				err = cmp.Or(err, failure)
			}
		}
		return err
	})
}

// withAccount returns the user's file and the key file as they would be with the account in them.
func (s Source) withAccount(a Account) (user, keys file, err error) {
	if s.ConfigDir() == "" {
		return user, keys, errNoHome
	}
	if !isKey(a.Key) {
		return user, keys, fmt.Errorf("the key %w", errOddKey)
	}
	user = file{path: under(s.ConfigDir(), userName)}
	keys = file{path: under(s.ConfigDir(), keysName), format: keysFormat}
	user.content = user.read()
	before, _ := s.mergeFiles(user).providers.named(a.Provider)
	if user.text, err = user.edited(s.Environ, func(root tree.Editable) { a.writeTo(root, before) }); err != nil {
		return user, keys, err
	}
	after, _ := s.mergeFiles(user).providers.named(a.Provider)
	keys.text, err = keys.edited(nil, func(root tree.Editable) {
		if a.Key != "" {
			root.Map(a.Provider).Set("base_url", after.baseURL)
			root.Map(a.Provider).Set("key", a.Key)
		}
	})
	return user, keys, err
}

// mergeFiles merges without the variables and flags that would override them.
func (s Source) mergeFiles(files ...file) *merged {
	env := append(slices.Clone(s.Environ), anthropicGateway+"=", openAIGateway+"=")
	for _, o := range variablesOnly() {
		env = append(env, o.variable+"=")
	}
	m := merge(Source{Environ: env}, "", files, nil)
	return &m
}

// writeTo puts the account in the user's settings, where its provider stood as before.
func (a Account) writeTo(root tree.Editable, before provider) {
	if a.Model != "" {
		root.Set("model", a.Provider+"/"+a.Model)
	}
	entry := root.Map("providers").Map(a.Provider)
	if moved := a.BaseURL != "" && strings.TrimRight(a.BaseURL, "/") != before.baseURL; moved {
		// The old server's key, headers and models are not the new one's.
		for _, field := range []string{"key_env", "key_command", "headers", "body", "models"} {
			entry.Delete(field)
		}
		entry.Set("base_url", a.BaseURL)
	}
	if a.Dialect != "" && a.Dialect != before.dialect {
		entry.Set("dialect", a.Dialect)
	}
	if a.Key != "" || a.KeyVariable != "" {
		entry.Delete("key_command")
	}
	if a.KeyVariable != "" {
		entry.Set("key_env", a.KeyVariable)
	}
	if a.Model != "" {
		entry.List("models").Add(a.Model)
	}
}
