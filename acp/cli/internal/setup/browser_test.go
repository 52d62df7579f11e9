package setup

import (
	"strings"
	"testing"

	"sluice/engine/config"
)

func TestABrowserOpensOnlyAtADesktop(t *testing.T) {
	for _, c := range []struct{ system, env, want string }{
		{"linux", "", ""},
		{"linux", "WAYLAND_DISPLAY=wayland-0", "xdg-open"},
		{"linux", "DISPLAY=:0 SSH_CONNECTION=1", ""},
		{"linux", "SSH_CONNECTION=1 BROWSER=/editor/helper", "/editor/helper"},
		{"darwin", "", "open"},
		{"darwin", "SSH_CONNECTION=1", ""},
	} {
		if got := strings.Join(browserCommand(c.system, config.Source{Environ: strings.Fields(c.env)}.Getenv), " "); got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}
