package version

import "testing"

func TestVersionOrder(t *testing.T) {
	ordered := []string{"1", "1-rc1", "1.01", "1.1", "1.2", "1.2a", "1.2B", "1.10", "2023.8.0", "2023.8.10", "99999999999999999999.1"}
	for i, a := range ordered {
		for j, b := range ordered {
			if got, want := Compare(a, b), max(-1, min(1, i-j)); got != want {
				t.Errorf("versioncmp(%q, %q) = %d, want %d", a, b, got, want)
			}
		}
	}
}
