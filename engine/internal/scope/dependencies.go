package scope

import (
	"cmp"
	"path/filepath"
	"slices"

	"sluice/engine/config"
)

// dependencySources lists where package managers usually keep the sources that they have fetched.
// Each is narrow enough to leave out its manager's credentials.
func dependencySources(source config.Source) []string {
	home := func(name string) string { return filepath.Join(source.Home(), name) }
	under := func(dir, name string) string {
		if !filepath.IsAbs(dir) {
			return ""
		}
		return filepath.Join(dir, name)
	}
	gopath := cmp.Or(append(filepath.SplitList(source.Getenv("GOPATH")), home("go"))...)
	cargo := cmp.Or(source.Getenv("CARGO_HOME"), home(".cargo"))
	dirs := []string{
		cmp.Or(source.Getenv("GOMODCACHE"), under(gopath, "pkg/mod")), under(cmp.Or(source.Getenv("GOROOT"), "/usr/local/go"), "src"),
		under(cargo, "registry/src"), under(cargo, "git/checkouts"), under(cmp.Or(source.Getenv("RUSTUP_HOME"), home(".rustup")), "toolchains"),
		home(".m2/repository"), under(cmp.Or(source.Getenv("GRADLE_USER_HOME"), home(".gradle")), "caches/modules-2"),
		home(".nuget/packages"), home(".pub-cache/hosted"), home(".bun/install/cache"), home(".yarn/berry/cache"),
		under(source.Getenv("VIRTUAL_ENV"), "lib"), under(source.Getenv("CONDA_PREFIX"), "lib"), home(".local/share/virtualenvs"),
		home(".cache/pypoetry/virtualenvs"), home("Library/Caches/pypoetry/virtualenvs"), home(".pyenv/versions"), home(".rbenv/versions"),
		"/usr/include",
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) })
}
