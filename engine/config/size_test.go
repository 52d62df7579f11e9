package config

import "testing"

func TestSize(t *testing.T) {
	for text, want := range map[string]string{
		"0": "0 B", "12b": "12 B", "500MB": "500 MB", " 1.5 gb ": "1.5 GB", "2G": "2 GB", "1MiB": "1 MB", "1000KiB": "1 MB",
		"": "", "500": "", "-1GB": "", "GB": "", "1KMB": "", "1iB": "", "1,5GB": "", "NaNGB": "", "1e30TB": "", "1PB": "",
	} {
		var size Size
		if err := size.Set(text); (err != nil) != (want == "") || err == nil && size.String() != want {
			t.Errorf("%q gives %v, %v; want %q", text, size, err, want)
		}
	}
}

func FuzzSize(f *testing.F) {
	f.Add("1.5 GiB")
	f.Fuzz(func(t *testing.T, text string) {
		var size Size
		if size.Set(text) == nil && size < 0 {
			t.Errorf("%q gives %d", text, size)
		}
	})
}
