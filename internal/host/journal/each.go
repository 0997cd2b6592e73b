package journal

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strings"

	"starter/internal/base/shell"
	"starter/internal/host"
	"starter/internal/host/session"
)

// ExecEach implements host.Host. One shell serves all the scripts, each in a subshell of its own.
func (h *Host) ExecEach(ctx context.Context, runAs string, scripts []string, untilFailure bool, ended func(index, exitCode int)) error {
	if len(scripts) == 0 {
		return nil
	}
	var text strings.Builder
	mark := rand.Text() + " " // tells an exit code from whatever a profile prints
	for _, script := range scripts {
		// The subshell is in no condition, which would switch off a `set -e` inside it.
		fmt.Fprintf(&text, "(set --; eval %s) >/dev/null 2>&1; set -- $?; echo %s$1\n", shell.Quote(script), mark)
		if untilFailure {
			text.WriteString(`[ "$1" = 0 ] || exit` + "\n")
		}
	}
	job := host.Job{RunAs: runAs, Script: text.String()}
	if err := job.Check(); err != nil {
		return err
	}
	codes, output := io.Pipe()
	go func() {
		_ = output.CloseWithError(h.Use(ctx, runAs, func(s *session.Session) error {
			_, err := h.execOnce(ctx, s, job, output)
			return err
		}))
	}()
	for lines, index := bufio.NewScanner(codes), 0; lines.Scan(); {
		if _, code, found := strings.Cut(lines.Text(), mark); found && index < len(scripts) {
			ended(index, session.Number(code))
			index++
		}
	}
	_, err := io.Copy(io.Discard, codes)
	return err
}
