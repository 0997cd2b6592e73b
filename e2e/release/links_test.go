package release

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/testkit/clitest"
)

var link = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	t.Parallel()
	checkLinks(t, clitest.Root())
}

func checkLinks(t *testing.T, manual string) {
	t.Helper()
	var pages []string
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md", "plans/*/README.md"} {
		found, _ := filepath.Glob(filepath.Join(manual, pattern))
		pages = append(pages, found...)
	}
	checked := 0
	for _, page := range pages {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		prose := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`").ReplaceAllString(string(text), "")
		for _, found := range link.FindAllStringSubmatch(prose, -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			if _, err := os.Stat(target); err != nil || found[2] != "" && !hasHeading(target, found[2]) {
				t.Errorf("%s: the link %s leads nowhere", page, found[0])
			}
			checked++
		}
	}
	if checked < 50 {
		t.Fatalf("found only %d links", checked)
	}
}

func hasHeading(page, anchor string) bool {
	text, _ := os.ReadFile(page)
	for line := range strings.Lines(string(text)) {
		words := strings.Fields(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(line), ""))
		if strings.HasPrefix(line, "#") && strings.Join(words, "-") == anchor {
			return true
		}
	}
	return false
}
