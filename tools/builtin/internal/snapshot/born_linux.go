package snapshot

import (
	"time"

	"golang.org/x/sys/unix"
)

// bornBefore reports whether the file system says that what is at a path
// was made before a time, and has no other name. Not every one knows.
func bornBefore(path string, when time.Time) bool {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME|unix.STATX_NLINK|unix.STATX_TYPE, &stat) != nil {
		return false
	}
	linked := stat.Nlink > 1 && stat.Mode&unix.S_IFMT != unix.S_IFDIR
	return stat.Mask&unix.STATX_BTIME != 0 && stat.Btime.Sec > 0 && !linked && stat.Btime.Sec*1e9+int64(stat.Btime.Nsec) < when.UnixNano()
}
