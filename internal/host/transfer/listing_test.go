package transfer

import (
	"strings"
	"testing"
)

// FuzzListing checks that nothing a host says can name a file outside its folder.
func FuzzListing(f *testing.F) {
	f.Add("41ed 0 0 4096 2 65024 7 9.5 .//\n81a4 0 0 1 1 65024 7 9.5 ./a\nb//\n")
	f.Add("81a4 0 0 1 1 65024 7 9.5 ./a/../../b//\n")
	f.Fuzz(func(t *testing.T, text string) {
		entries, _ := parseListing(text)
		for _, e := range entries {
			if strings.Contains("/"+e.Name+"/", "/../") || e.Name[0] == '/' {
				t.Fatalf("got %q", e.Name)
			}
		}
	})
}
