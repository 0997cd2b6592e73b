package inventory

import (
	"slices"
	"strings"
	"testing"
)

func TestWords(t *testing.T) {
	file := write(t, t.TempDir(), "hosts", "\ufeffc\r\n\r\nd, e\r\n")
	words, err := Words([]string{"a,web{1,2} [::1]:22", "@" + file, "-"}, strings.NewReader("f\n"))
	if want := []string{"a", "web{1,2}", "[::1]:22", "c", "d", "e", "f"}; err != nil || !slices.Equal(words, want) {
		t.Errorf("got %q, %v", words, err)
	}
}

func FuzzAddresses(f *testing.F) {
	for _, seed := range []string{"a, web{1,2} [::1]:22", "ssh://u:p%40,@x@h:22/", "docker://box", "u@[fe80::1%eth0]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, word := range slices.Concat(SplitWords(text), listedWords(text)) {
			if word == "" || !strings.Contains(text, word) {
				t.Fatalf("%q has the word %q", text, word)
			}
			given, err := parseURI(word)
			if err != nil {
				continue
			}
			// A host's name is its address without the password, and must lead to the same place.
			given.password, given.typedPassword = "", ""
			if shown, err := parseURI(WithoutPassword(word)); err != nil || shown != given {
				t.Fatalf("%q is %+v, but its name is %+v, %v", word, given, shown, err)
			}
		}
	})
}
