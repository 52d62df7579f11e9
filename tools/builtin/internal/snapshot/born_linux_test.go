package snapshot

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"
)

func TestWhatIsMovedInIsNotTakenForNew(t *testing.T) {
	f, outside := newFixture(t, DefaultLimits()), t.TempDir()
	f.shell(`printf 'build/\n.env\n' > .gitignore; mkdir build d; echo o > build/o; echo k > .env; echo a > d/a
		cd ` + outside + `; mkdir album; echo p > album/p; echo p > photo; echo s > shared; echo l > last`)
	last := filepath.Join(outside, "last")
	if !bornBefore(last, time.Now().Add(time.Hour)) {
		t.Skip("the file system keeps no time of birth")
	}
	for !bornBefore(last, time.Now().Add(-tick)) { // no event marks the passing of a tick
		time.Sleep(tick)
	}
	const moved = "it was moved here from where it was not covered"
	f.loses(`mv `+outside+`/photo `+outside+`/album build/o .; mv .env env; echo more >> env`,
		fmt.Sprintf(`map[".env":%q "album":%q "env":%[2]q "o":%[2]q "photo":%[2]q]`, whyIgnored, moved))
	f.loses(`mv d e; mv e/a b; ln `+outside+`/shared linked; cp -p `+last+` copy`, `map["a":"a\n" "b":"" "copy":"" "d":"" "e":"" "linked":""]`)
}
