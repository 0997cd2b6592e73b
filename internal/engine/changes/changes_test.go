package changes

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"starter/internal/state/ledger"
	"starter/internal/steps/kind"
)

// knows is a run that has one secret.
type knows string

func (k knows) Mask(text string) string  { return strings.ReplaceAll(text, string(k), "[sensitive]") }
func (k knows) FoundIn(text []byte) bool { return strings.Contains(string(text), string(k)) }

func show(content kind.Content) ledger.Change {
	return Policy{Secrets: knows("known-word"), Diffs: true}.Show([]kind.Change{{Subject: "file", Content: &content}})[0]
}

func texts(before, after string) kind.Content {
	return kind.Content{Before: []byte(before), After: []byte(after)}
}

func TestSomeFilesGetNoDiff(t *testing.T) {
	for _, test := range []struct {
		why     string
		content kind.Content
	}{
		{"holds a secret", texts("a\n", "known-word\n")},
		{"holds a secret", texts("known-word\n", "a\n")},
		{"holds a secret", texts("-----BEGIN EC PRIVATE KEY-----\n", "")},
		{"holds a secret", kind.Content{Before: []byte("a known\n"), Edited: true, Line: "a known-word"}},
		{"binary", texts("a\x00b", "a")},
		{"too large", texts("", strings.Repeat("a", kind.MaxDiffSize+1))},
		{"other users", kind.Content{After: []byte("a"), Private: true}},
		{"cannot be read", kind.Content{Unread: "the file cannot be read"}},
	} {
		shown := show(test.content)
		assert.Contains(t, shown.Withheld, test.why)
		assert.Empty(t, shown.Diff, test.why)
	}
	changes := []kind.Change{{Subject: "/known-word", Content: new(texts("a\n", "b\n"))}}
	assert.Equal(t, []ledger.Change{{Subject: "/[sensitive]"}}, Policy{Secrets: knows("known-word")}.Show(changes))
	assert.Empty(t, Policy{Secrets: knows("none"), Diffs: true, Sensitive: true}.Show(changes)[0].Diff)
}

func TestWhatLooksLikeACredentialIsHidden(t *testing.T) {
	for _, old := range []string{
		"password = hunter", "DB_PASSWORD=hunter", `  "api_key": "hunter",`, "requirepass hunter", "auth_pass hunter", "<Password>hunter</Password>",
		"$db['passwd'] = 'hunter';", "define('AUTH_KEY', 'hunter');", ":secret => 'hunter'", "stats auth admin:hunter", "Authorization: Bearer hunter",
		"url = postgres://app:hunter@db/app", "db:5432:app:app:hunter", "admin:$apr1$hunter$x", "@daily root backup --password hunter", `encrypt = "hunter"`,
		"ssl_key /etc/ssl/a.key; token hunter", "Server=db;Pwd=hunter;", "password: |\n  first\n\n  hunter", "tokens:\n- hunter", "password = hunter\r",
		"hook https://example.com/T0a1B2c3D4e5hunter6g7H8", "CREATE USER a IDENTIFIED BY 'hunter';",
	} {
		shown := show(texts("", old+"\n"))
		assert.NotContains(t, shown.Diff, "hunter")
		assert.Contains(t, shown.Diff, "[sensitive]", old)
	}
	for _, line := range []string{
		"PasswordAuthentication no", "server_tokens off;", "proxy_pass http://app;", "ssl_certificate_key /etc/ssl/private/site.key;", "keepalive 32",
		"server web-1 10.0.0.11:8080 check", "ExecStart=/usr/lib/x86_64-linux-gnu/app-server --port 80", "ClientAliveCountMaximumInterval 3", "0 3 * * * root backup",
	} {
		assert.Equal(t, "@@ -0,0 +1,1 @@\n+"+line+"\n", show(texts("", line+"\n")).Diff)
	}
}

func TestAnEditShowsNoLineRoundIt(t *testing.T) {
	edit := texts("one\nport 1\nthree\nport 3\nfour", "one\nport 2\nthree\nfour")
	edit.Edited, edit.Line = true, "port 2"
	assert.Equal(t, "@@ -2,1 +2,1 @@\n-port 1\n+port 2\n@@ -4,1 +3,0 @@\n-port 3\n", show(edit).Diff)
}

func TestALongDiffIsCutShort(t *testing.T) {
	assert.Contains(t, show(texts("", strings.Repeat("a\n", 1000))).Diff, "+a\n\\ 601 more lines are left out\n")
	assert.Less(t, len(show(texts("", strings.Repeat("a ", 9000))).Diff), 500)
	many := make([]kind.Change, 1000)
	for i := range many {
		many[i].Content = new(texts("", strings.Repeat("a line\n", 300)))
	}
	shown := Policy{Secrets: knows("none"), Diffs: true}.Show(many)
	assert.Equal(t, ledger.Change{Subject: "and 800 more"}, shown[len(shown)-1])
	assert.Contains(t, shown[100].Withheld, "too many")
}

// Git applies each diff before anything in it is hidden, to show that it is one.
func TestADiffTurnsOneTextIntoTheOther(t *testing.T) {
	dir := t.TempDir()
	lines := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "f", "g", "", "-- x", "@@"}), 0, 25)
	var patch strings.Builder
	wanted := map[string]string{}
	for seed := range 200 {
		name, content := strings.Repeat("f", seed+1), texts(strings.Join(lines.Example(seed), "\n"), strings.Join(lines.Example(seed+1), "\n"))
		content.Edited = seed%2 == 0
		if diff := diffLines(&content); len(diff) > 0 {
			patch.WriteString("--- a/" + name + "\n+++ b/" + name + "\n" + strings.Join(diff, "\n") + "\n")
		}
		wanted[name] = string(content.After)
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content.Before, 0o600))
	}
	apply := exec.Command("git", "apply", "--unidiff-zero", "--whitespace=nowarn")
	apply.Dir, apply.Stdin = dir, strings.NewReader(patch.String())
	output, err := apply.CombinedOutput()
	require.NoError(t, err, string(output))
	for name, text := range wanted {
		patched, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		require.Equal(t, text, string(patched), "seed %d", len(name)-1)
	}
}

func FuzzADiffIsSafeToShow(f *testing.F) {
	f.Add("a\r\n\x1b[2J\u202e\xff\u009b", "password:\n key", true)
	f.Fuzz(func(t *testing.T, before, after string, edited bool) {
		diff := show(kind.Content{Before: []byte(before), After: []byte(after), Edited: edited}).Diff
		require.True(t, utf8.ValidString(diff))
		require.False(t, strings.ContainsAny(diff, "\r\x1b\a\b\u202e\u009b"), diff)
	})
}
