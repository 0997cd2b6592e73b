package journal

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"starter/internal/base/shell"
	"starter/internal/host"
	"starter/internal/host/session"
)

// fileTest matches a script that only tests one literal, absolute path, as many an `unless` does. The long-lived
// shell answers that itself: it starts no process, prints nothing and changes nothing.
var fileTest = regexp.MustCompile(`^(! )?(test ` + testOfPath + `|\[ ` + testOfPath + ` \])\n?$`)

const testOfPath = `(! )?-[defhrswxLS] (/|'/[^']*')([\w./@+-]|'[^']*')*`

// Exec implements host.Host.
func (h *Host) Exec(ctx context.Context, runAs, text string, output io.Writer) (exitCode int, err error) {
	job := host.Job{RunAs: runAs, Script: text}
	if err := job.Check(); err != nil {
		return 0, err
	}
	err = h.Repeat(ctx, runAs, func(s *session.Session) (err error) {
		if fileTest.MatchString(text) && h.Endpoint.ShellCommand == "" {
			printed, err := s.Call(ctx, text+"\nprintf $?")
			exitCode = session.Number(printed)
			if err != nil || exitCode >= 0 {
				return err
			}
		}
		exitCode, err = h.execOnce(ctx, s, job, output)
		return err
	})
	return exitCode, err
}

func (h *Host) execOnce(ctx context.Context, s *session.Session, job host.Job, output io.Writer) (exitCode int, err error) {
	// The exchange outlasts ctx a little, to learn which process there is to kill.
	exchange, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(session.CloseTimeout, giveUp) })()

	check := "_check"
	if output == nil {
		check = "_check_quietly"
	}
	var rec record
	exitCode = -1
	err = s.Exchange(exchange, "_script="+shell.Quote(h.script(job, s, ""))+"\n"+check, func() error {
		f := s.NextFrame()
		printed := bufio.NewReader(f)
		line, err := printed.ReadSlice('\n')
		if err != nil && !f.Ended {
			return err
		}
		if rec.readEvent(strings.Split(strings.TrimSuffix(string(line), " .\n"), " ")); rec.leader == 0 {
			return fmt.Errorf("the host could not start a shell: %w", session.Failure(string(line), f.Status))
		}
		defer context.AfterFunc(ctx, giveUp)()
		if _, err := io.Copy(cmp.Or(output, io.Discard), printed); err != nil {
			return err
		}
		exitCode = session.Number(f.Status)
		// A daemon that holds the output keeps the shell busy for good.
		defer time.AfterFunc(quickJob, giveUp).Stop()
		_, err = io.Copy(io.Discard, s.NextFrame())
		return err
	})
	if exitCode >= 0 {
		return exitCode, nil
	}
	if rec.leader != 0 && !host.Retryable(err, false) {
		// Nobody will read the check's result, so it is killed, if the host can still be reached.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), session.CloseTimeout)
		defer cancel()
		_ = h.Do(ctx, job.RunAs, "_kill_check "+shell.Quote(fmt.Sprint(rec.leader, "-", rec.started)))
	}
	return 0, err
}
