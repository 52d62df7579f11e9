package record

import (
	"sluice/engine/internal/repo"
	"sluice/engine/internal/scope"
)

// Head returns the commit that git has checked out in the session's folder, or "" if that is not known.
func Head(in *scope.Scope) string { return repo.Find(in.Cwd, in.Source.Home()).Head().Commit }
