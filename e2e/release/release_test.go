// Package release tests starter as it is installed, by following the manual.
package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/testkit/clitest"
	"starter/internal/testkit/soak"
)

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}

// publicDir is a temporary folder that other users can enter.
func publicDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "release")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	require.NoError(t, os.Chmod(dir, 0o755))
	return dir
}

func TestDebianPackage(t *testing.T) {
	t.Parallel()
	root, built := publicDir(t), t.TempDir()
	run(t, filepath.Join(clitest.Root(), "scripts", "deb.sh"), clitest.NewUser(t).Binary, "1.2.3", runtime.GOARCH, built)
	run(t, "dpkg", "--root", root, "--log", filepath.Join(built, "log"), "--install", filepath.Join(built, "starter_1.2.3_"+runtime.GOARCH+".deb"))
	listed := run(t, "dpkg-query", "--root", root, "--listfiles", "starter")
	for _, file := range []string{"bash-completion/completions/starter", "zsh/vendor-completions/_starter", "starter/plan.schema.json", "doc/starter/copyright", "doc/starter/docs/guides/first-plan.md"} {
		if !strings.Contains(listed, "/usr/share/"+file+"\n") {
			t.Errorf("the package lacks %s", file)
		}
	}
	notices, err := os.ReadFile(filepath.Join(root, "usr/share/doc/starter/NOTICES"))
	require.NoError(t, err)
	require.True(t, regexp.MustCompile(`terraform-exec@v.*\s+(.*\s+)?Mozilla Public License`).Match(notices), "NOTICES lacks the licence of terraform-exec")
	checkLinks(t, filepath.Join(root, "usr/share/doc/starter"))
	t.Run("README as root", func(t *testing.T) {
		t.Parallel()
		followReadme(t, filepath.Join(root, "usr"))
	})
	for _, page := range pagesIn(t, "docs/guides/*.md") {
		if testedElsewhere[page] == "" {
			t.Run(filepath.Base(page), func(t *testing.T) {
				t.Parallel()
				followGuide(t, filepath.Join(root, "usr"), page)
			})
		}
	}
}

func TestFreshClone(t *testing.T) {
	soak.Only(t, "it compiles starter again, and TestDebianPackage installs the same files")
	t.Parallel()
	clone, prefix := filepath.Join(t.TempDir(), "clone"), t.TempDir()
	run(t, "git", "clone", "--quiet", "file://"+clitest.Root(), clone)
	run(t, "make", "-C", clone, "install", "PREFIX="+prefix)
	version := strings.TrimSpace(run(t, filepath.Join(clone, "scripts", "version.sh")))
	require.NoError(t, os.RemoveAll(clone))
	if printed := run(t, filepath.Join(prefix, "bin", "starter"), "version"); !strings.HasPrefix(printed, "starter "+version+" ") {
		t.Errorf("version %s calls itself %s", version, printed)
	}
	followReadme(t, prefix)
}

func TestVersionsSortAsTheyWereMade(t *testing.T) {
	t.Parallel()
	checkout := t.TempDir()
	git := func(args ...string) {
		run(t, "git", append([]string{"-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	}
	git("init", "--quiet")
	run(t, "cp", "-r", filepath.Join(clitest.Root(), "scripts"), checkout)
	earlier := "0"
	for _, tag := range []string{"", "v1.0.0-rc1", "", "v1.0.0", ""} {
		git("commit", "--allow-empty", "--message", "next")
		if tag != "" {
			git("tag", tag)
		}
		version := strings.TrimSpace(run(t, filepath.Join(checkout, "scripts", "version.sh")))
		run(t, "dpkg", "--compare-versions", earlier, "lt", version)
		earlier = version
	}
}
