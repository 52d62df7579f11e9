package config

import (
	"os"
	"path/filepath"
	"time"
)

// Many programs save a file by emptying or removing it, and then writing it anew.
// What is found in between is not the user's word, so a file counts once it has been left alone for a while.
const (
	settleTime      = 100 * time.Millisecond // after any change
	emptySettleTime = time.Second            // if it was emptied, as a program may take its time to fill it
	maxSettleTime   = 2 * time.Second        // if it never stops changing
	settlePoll      = 5 * time.Millisecond
)

// readSettled is [file.read], but waits for a save that may be under way.
func (f *file) readSettled() content {
	now := f.read()
	for start := time.Now(); f.mayBeHalfSaved(now, time.Since(start)) && time.Since(start) < maxSettleTime; now = f.read() {
		time.Sleep(settlePoll)
	}
	return now
}

func (f *file) mayBeHalfSaved(now content, watched time.Duration) bool {
	switch {
	case f.format == memoryFormat, f.format == keysFormat: // sluice replaces these in one step
		return false
	case now.empty && !f.empty: // a file loses its content a moment before its time is set
		return watched < settleTime || sinceChange(f.path) < emptySettleTime
	}
	return f.text != "" && now != f.content && sinceChange(f.path) < settleTime
}

// sinceChange returns how long ago a file was written, or removed from its folder. A clock may be ahead.
func sinceChange(path string) time.Duration {
	for last := ""; path != last; path, last = filepath.Dir(path), path {
		if info, err := os.Stat(path); err == nil {
			return time.Since(info.ModTime()).Abs()
		}
	}
	return maxSettleTime
}
