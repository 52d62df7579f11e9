package config

import (
	"slices"
	"sync"
)

// Live is the settings for one folder, kept up to date. It is safe for concurrent use.
type Live struct {
	src       Source
	project   string
	cwd       string
	protected []string

	mu    sync.Mutex
	files []file
	// pluginFiles are those that the last merge asked for.
	pluginFiles []file
	consents    []string // given for this Live alone
	last        *merged
}

// Open finds the project that cwd is in. It reads no settings yet.
func (s Source) Open(cwd string) *Live {
	folders := s.projectFolders(cwd)
	files := s.files(folders)
	return &Live{src: s, project: folders[0], cwd: folders[len(folders)-1], files: files, protected: s.protected(folders, files)}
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
	for _, files := range [][]file{l.files, l.pluginFiles} {
		for i := range files {
			if now := files[i].readSettled(); now != files[i].content {
				files[i].content, changed = now, true
			}
		}
	}
	if !changed {
		return l.last
	}
	l.pluginFiles = nil
	m := merge(l.src, l.project, l.files, l.readPluginFile, l.consents...)
	m.dropNestedDirectories(l.cwd)
	m.protected = slices.Concat(l.protected, l.pluginPaths(m.Plugins))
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

func (l *Live) readPluginFile(path string) content {
	f := file{path: path, format: claudeFormat}
	f.content = f.read()
	l.pluginFiles = append(l.pluginFiles, f)
	return f.content
}

// pluginPaths lists the plugins' folders, and the files that were read in them, which may be links to elsewhere.
func (l *Live) pluginPaths(plugins []Plugin) (paths []string) {
	for _, p := range plugins {
		paths = append(paths, p.Dir)
	}
	for _, f := range l.pluginFiles {
		if f.content != (content{}) {
			paths = append(paths, f.path)
		}
	}
	return paths
}
