package manualtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/testkit/clitest"
)

// Block is a fenced block of a page.
type Block struct{ Language, Text string }

// Exchange is a command of a console block, with the lines that are shown below it.
type Exchange struct{ Command, Shown string }

var (
	fenced    = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")
	namedFile = regexp.MustCompile(`^# (\S+\.\w+)\n`)
)

// Blocks returns the fenced blocks of a page's text.
func Blocks(text string) (blocks []Block) {
	for _, found := range fenced.FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, Block{found[1], found[2]})
	}
	return blocks
}

// Exchanges returns the commands of a console block.
func (b Block) Exchanges() (exchanges []Exchange) {
	if b.Language != "console" {
		return nil
	}
	for _, text := range strings.Split("\n"+b.Text, "\n$ ")[1:] {
		command, shown, _ := strings.Cut(strings.TrimSuffix(text, "\n"), "\n")
		exchanges = append(exchanges, Exchange{command, shown})
	}
	return exchanges
}

// Reader is someone who follows the manual, with starter on PATH.
type Reader struct {
	Dir     string
	Env     []string
	Account *syscall.Credential // nil for root

	status int // of the last command
}

// Shell types a command, and returns what it printed.
func (r *Reader) Shell(line string) string {
	command := exec.Command("bash", "-c", fmt.Sprintf("(exit %d); %s", r.status, line))
	command.Dir, command.Env, command.SysProcAttr = r.Dir, r.Env, &syscall.SysProcAttr{Credential: r.Account}
	output, _ := command.CombinedOutput() // a shell that did not start has the status -1
	r.status = command.ProcessState.ExitCode()
	return string(output)
}

// Follow writes each block whose first line names a file, and types each command of a console block.
// The lines shown below a command must be printed, in that order. It must fail if they say so or if
// `echo $?` comes next, and otherwise succeed.
func (r *Reader) Follow(t testing.TB, blocks ...Block) {
	t.Helper()
	typed := 0
	for _, block := range blocks {
		if name := namedFile.FindStringSubmatch(block.Text); name != nil {
			file := filepath.Join(r.Dir, name[1])
			require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
			require.NoError(t, os.WriteFile(file, []byte(block.Text), 0o644))
		}
		exchanges := block.Exchanges()
		for i, e := range exchanges {
			fails := strings.Contains(e.Shown, " failed on ") || i+1 < len(exchanges) && exchanges[i+1].Command == "echo $?"
			output := r.Shell(e.Command)
			if strings.HasPrefix(e.Command, "starter schedule show") { // a firing goes on in the background
				clitest.Eventually(t, "the schedule shows "+e.Shown, func() bool {
					output = r.Shell(e.Command)
					return abridges(e.Shown, output)
				})
			}
			if fails != (r.status != 0) || !abridges(e.Shown, output) {
				t.Fatalf("`%s` exited with %d, and printed:\n%s\nThe page shows:\n%s", e.Command, r.status, output, e.Shown)
			}
			t.Logf("$ %s\n%s", e.Command, output)
			typed++
		}
	}
	require.NotZero(t, typed, "there was no command to type")
}

func abridges(shown, output string) bool {
	pattern := ""
	for line := range strings.Lines(shown) {
		pattern += "(?m:^" + strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSuffix(line, "\n")), "…", ".*") + "$)(?s:.*)"
	}
	return regexp.MustCompile(pattern).MatchString(output)
}
