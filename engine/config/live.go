package config

import "sync"

// Live is the settings for one folder, kept up to date. It is safe for concurrent use.
type Live struct {
	src     Source
	project string

	mu       sync.Mutex
	files    []file
	consents []string // given for this Live alone
	last     *merged
}

// Open finds the project that cwd is in. It reads no settings yet.
func (s Source) Open(cwd string) *Live {
	folders := s.projectFolders(cwd)
	return &Live{src: s, project: folders[0], files: s.files(folders)}
}

// Load returns the settings as the files have them now.
//
// A file that breaks stays in force as it last was, and Load returns those
// settings together with an error that gives the file, line and cause. If the
// settings were never good, it returns the zero Settings and the error.
func (l *Live) Load() (Settings, error) {
	m := l.refresh()
	if m.fatal {
		return Settings{}, m.err
	}
	return m.Settings, m.err
}

// refresh compares the files' text, not their times, which can miss a quick second change.
func (l *Live) refresh() *merged {
	l.mu.Lock()
	defer l.mu.Unlock()
	changed := l.last == nil
	for i := range l.files {
		f := &l.files[i]
		if now := f.readSettled(); now != f.content {
			f.content, changed = now, true
		}
	}
	if !changed {
		return l.last
	}
	m := merge(l.src, l.project, l.files, l.consents...)
	for i := range l.files {
		f := &l.files[i]
		if m.faults[i] == nil && !m.fatal {
			f.good, f.hasGood = f.text, true
		}
		f.excused = !m.fatal
	}
	l.last = &m
	return l.last
}
