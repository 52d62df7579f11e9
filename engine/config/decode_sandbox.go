package config

import (
	"errors"
	"net/netip"
	"path/filepath"
	"strconv"
	"strings"

	"sluice/engine/config/internal/tree"
)

func (d *decoder) sandbox(n *tree.Node) {
	d.fields(n, "writable", "hosts", "ports")
	for _, item := range d.items(n.Get("writable")) {
		d.parse(item, func(path string) error {
			if path = expandHome(path, Source{Environ: d.env}.Home()); !filepath.IsAbs(path) {
				path = filepath.Join(d.file.base, path)
			}
			d.add(entry{name: "sandbox.writable", adds: true, value: item, apply: func(s *Settings) {
				s.Writable = append(s.Writable, filepath.Clean(path))
			}})
			return nil
		})
	}
	for _, item := range d.items(n.Get("hosts")) {
		d.parse(item, func(host string) error {
			host = strings.TrimSuffix(strings.ToLower(host), ".")
			if _, err := netip.ParseAddr(host); err != nil && strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.*") != "" {
				return errors.New("must be a host alone, with no scheme, port or path, such as registry.npmjs.org or '*.example.com'")
			}
			d.add(entry{name: "sandbox.hosts", adds: true, value: item, apply: func(s *Settings) { s.Hosts = append(s.Hosts, host) }})
			return nil
		})
	}
	for _, item := range d.items(n.Get("ports")) {
		d.parse(item, func(text string) error {
			port, err := strconv.ParseUint(text, 10, 16)
			if err != nil || port == 0 {
				return errors.New("must be a port, from 1 to 65535")
			}
			d.add(entry{name: "sandbox.ports", adds: true, value: item, apply: func(s *Settings) { s.Ports = append(s.Ports, int(port)) }})
			return nil
		})
	}
}
