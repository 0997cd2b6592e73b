package release

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"starter/internal/testkit/clitest"
	"starter/internal/testkit/manualtest"
	"starter/internal/testkit/soak"
	"starter/internal/testkit/sshtest"
)

// testedElsewhere names the guides that need more than two hosts, each with the package that follows it.
var testedElsewhere = map[string]string{"docs/guides/ci.md": "e2e/team", "docs/guides/puppet-enterprise.md": "e2e/pe"}

// outsideConsoleBlocks has the commands that no reader here can type, each with what runs it.
var outsideConsoleBlocks = map[string]string{
	"make install": "TestFreshClone",
	"make demo":    "TestDemo",
	"make test":    "these tests themselves",
	"dpkg --install starter_VERSION_amd64.deb": "TestDebianPackage",
}

// pagesIn returns the pages that fit the patterns, by their paths from the top of the checkout.
func pagesIn(t *testing.T, patterns ...string) (pages []string) {
	for _, pattern := range patterns {
		found, _ := filepath.Glob(filepath.Join(clitest.Root(), pattern))
		require.NotEmpty(t, found, pattern)
		for _, page := range found {
			pages = append(pages, strings.TrimPrefix(page, clitest.Root()+"/"))
		}
	}
	return pages
}

func newReader(t *testing.T, prefix, home string, account *syscall.Credential) *manualtest.Reader {
	t.Helper()
	r := &manualtest.Reader{Dir: filepath.Join(home, "project"), Account: account}
	r.Env = append(clitest.Environment(), "HOME="+home, "PATH="+filepath.Join(prefix, "bin")+":"+os.Getenv("PATH"), "XDG_CACHE_HOME=")
	require.NoError(t, os.MkdirAll(r.Dir, 0o755))
	t.Cleanup(func() { r.Shell("starter server stop") })
	return r
}

func followReadme(t *testing.T, prefix string) {
	t.Helper()
	r := newReader(t, prefix, t.TempDir(), nil)
	t.Cleanup(func() {
		if t.Failed() {
			r.Shell("terraform -chdir=lab/terraform destroy -auto-approve")
		}
	})
	r.Follow(t, manualtest.Blocks(manualtest.Read(t, "README.md"))...)
}

// followGuide follows a guide as a user other than root, in an empty folder, with two new hosts.
func followGuide(t *testing.T, prefix, page string) {
	t.Helper()
	const nobody = 65534
	fleet, home := sshtest.Start(t, 2, sshtest.Options{}), publicDir(t)
	r := newReader(t, prefix, home, &syscall.Credential{Uid: nobody, Gid: nobody})
	run(t, "cp", "-r", filepath.Join(fleet.Home, ".ssh"), home)
	config := ""
	for i, host := range fleet.Hosts {
		config += fmt.Sprintf("Host web-%d.example.com\n  HostName %s\n  Port %d\n  User %s\n", i+1, host.Address, host.Port, sshtest.User)
	}
	require.NoError(t, os.WriteFile(filepath.Join(home, ".ssh", "config"), []byte(config), 0o600))
	run(t, "chown", "-R", fmt.Sprintf("%d:%[1]d", nobody), home)
	webhook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer webhook.Close()
	r.Env = append(r.Env, "WEBHOOK="+webhook.URL)

	// A guide that has no inventory sends its reader to that of the rolling deploy.
	inventory := manualtest.Blocks(manualtest.Read(t, "docs/guides/rolling-deploy.md"))[0]
	r.Follow(t, append([]manualtest.Block{inventory}, manualtest.Blocks(manualtest.Read(t, page))...)...)
}

var (
	inlineCode   = regexp.MustCompile("`([^`\n]+)`")
	shellCommand = regexp.MustCompile(`^(starter|make|sudo|dpkg|go) `)
)

// Each command of a console block is typed. One that stands anywhere else must be the start of one of those.
func TestEveryCommandInTheGuidesIsRun(t *testing.T) {
	t.Parallel()
	var typed []string
	mentioned := map[string]string{}
	for _, page := range pagesIn(t, "README.md", "docs/guides/*.md") {
		text := manualtest.Read(t, page)
		for _, block := range manualtest.Blocks(text) {
			text = strings.Replace(text, block.Text, "", 1)
			for _, exchange := range block.Exchanges() {
				typed = append(typed, exchange.Command+" ")
			}
			if !slices.Contains([]string{"console", "yaml", "ini", "puppet"}, block.Language) {
				for line := range strings.Lines(block.Text) {
					command, _, _ := strings.Cut(line, "#")
					mentioned[strings.TrimSpace(command)] = page
				}
			}
		}
		assert.NotRegexp(t, `\n\n    \S`, text, "%s has an indented block; make it a console block", page)
		for _, found := range inlineCode.FindAllStringSubmatch(text, -1) {
			if shellCommand.MatchString(found[1]) {
				mentioned[found[1]] = page
			}
		}
	}
	require.NotEmpty(t, mentioned)
	for command, page := range mentioned {
		isTyped := slices.ContainsFunc(typed, func(line string) bool { return strings.HasPrefix(line, command+" ") })
		assert.True(t, isTyped || outsideConsoleBlocks[command] != "", "%s has `%s`, which no test runs; put it in a console block", page, command)
	}
}

func TestDemo(t *testing.T) {
	soak.Only(t, "it builds a whole Puppet estate")
	clone := filepath.Join(t.TempDir(), "clone")
	run(t, "git", "clone", "--quiet", "file://"+clitest.Root(), clone)
	defer run(t, "make", "-C", clone, "demo-down")
	require.Contains(t, run(t, "make", "-C", clone, "demo"), "Applied catalog")
}

func TestTheWrittenManualIsShort(t *testing.T) {
	t.Parallel()
	words := 0
	for _, page := range pagesIn(t, "README.md", "docs/*.md", "docs/*/*.md") {
		if text := manualtest.Read(t, page); !strings.HasPrefix(text, manualtest.Generated) {
			words += len(strings.Fields(text))
		}
	}
	t.Log(words, "words")
	require.Less(t, words, 37_800, "make room by removing what a reader does not need")
}
