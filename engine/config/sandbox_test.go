package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestAProjectsHostsAndPortsNeedTrust(t *testing.T) {
	w := newWorld(t)
	w.write(projectFile, "sandbox: {hosts: [Registry.Example., '*.example.com', '::1'], ports: [5432]}")
	state := func(s Settings) string { return fmt.Sprint(s.Hosts, s.Ports) }
	equal(t, "at first", state(w.load()), "[] []")
	equal(t, "once trusted", state(w.trust()), "[registry.example *.example.com ::1] [5432]")
}

func TestAHostOrPortThatCouldNeverMatchIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		"hosts: ['https://a.example']": "a host alone", "hosts: ['a.example:443']": "a host alone", "hosts: [a.example b.example]": "a host alone",
		"ports: [0]": "1 to 65535", "ports: [65536]": "1 to 65535", "ports: [postgres]": "1 to 65535",
	} {
		w := newWorld(t)
		w.write(userFile, "sandbox: {"+text+"}")
		if _, err := w.open().Load(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
