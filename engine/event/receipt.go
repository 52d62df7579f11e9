package event

// Receipt closes a turn that changed files. It is worked out from the turn's
// events, its subagents' included, and owes nothing to the model's words.
type Receipt struct {
	// Files are not as they were before the turn, in the order of their first change. MoreFiles counts any that are left out.
	Files     []ChangedFile `json:"files,omitempty"`
	MoreFiles int           `json:"moreFiles,omitempty"`
	// Unrecorded are commands that may have changed more than Files says, such as background jobs.
	Unrecorded []string `json:"unrecorded,omitempty"`
	Checks     []Check  `json:"checks,omitempty"`
	// Errors are the session's [OpenErrors]. MoreErrors counts those in files that are left out.
	Errors     []FileErrors `json:"errors,omitempty"`
	MoreErrors int          `json:"moreErrors,omitempty"`
	Spent      Spending     `json:"spent"`
}

// A ChangedFile is what a turn did to one file, all told.
type ChangedFile struct {
	Path string `json:"path"`
	// Action is "added", "changed" or "deleted".
	Action string `json:"action"`
}

// A Check is a command that says whether the work is right, and how its latest run ended.
type Check struct {
	Command string `json:"command"`
	// Configured says that the `check` setting names it. Any other is a usual test, build or lint command that the model ran.
	Configured bool        `json:"configured,omitempty"`
	Status     CheckStatus `json:"status"`
	// Detail says more in a few words, such as "exit status 2".
	Detail string `json:"detail,omitempty"`
}

// A CheckStatus says what a [Check] shows of the files as the turn left them.
type CheckStatus string

// The statuses. The first three are of a run after the last change.
const (
	CheckPassed  CheckStatus = "passed"
	CheckFailed  CheckStatus = "failed"
	CheckUnknown CheckStatus = "unknown" // how it ended was not seen
	CheckStale   CheckStatus = "stale"   // it ran only before the last change
	CheckNotRun  CheckStatus = "not_run"
)
