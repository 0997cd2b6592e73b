package steps

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"starter/internal/base/lists"
	"starter/internal/host"
	"starter/internal/plan"
	"starter/internal/steps/ensure"
	"starter/internal/steps/kind"
)

// This file has what the steps user, path and line share.

// lockForEditing keeps the run's other edits off a host. The items of a for_each run together, and
// each would otherwise write back a file that lacks the others' lines.
func (p *Project) lockForEditing(site *kind.Site) (unlock func()) {
	lock := p.editing.Obtain(site.On.Endpoint.Key(), func() *sync.Mutex { return new(sync.Mutex) })
	lock.Lock()
	return lock.Unlock
}

// runScript runs a script as the attempt's job, and reports the changes that it lists.
func runScript(s kind.Step, a *kind.Attempt, subject string, script ensure.Script) (report kind.Report, output string, err error) {
	var stdout, stderr strings.Builder
	job := a.Job()
	job.Script, job.Stdout, job.Stderr = script.Text(a.Check), &stdout, io.MultiWriter(a.Stderr, &stderr)
	if report, err = a.Run(job); err != nil || report.ExitCode == nil {
		return report, "", err
	}
	compared := kind.Compared(changesTo(subject, ensure.Answers(stdout.String(), "change"))...)
	if !report.OK {
		compared.OK, compared.Message = false, cmp.Or(s.Discreet(ensure.LastLine(stderr.String())), report.Message)
	}
	return compared, stdout.String(), nil
}

func changesTo(subject string, summaries []string) []kind.Change {
	return lists.Map(summaries, func(summary string) kind.Change { return kind.Change{Subject: subject, Summary: summary} })
}

// writeBack installs an edited file, unless the attempt is a check. The placement's owner and mode are only for a new one.
func writeBack(ctx context.Context, a *kind.Attempt, old ensure.File, edited string, placement host.Placement) error {
	if a.Check || edited == old.Content {
		return nil
	}
	if placement.Destination = old.Path; old.Exists {
		placement.Owner, placement.Mode = "", 0
	}
	placement.Verify = "(\n" + cmp.Or(placement.Verify, ":") + "\n) || exit\n" + old.Unchanged()
	placement.VerifyOutput = a.Stderr
	_, err := a.Host.Upload(ctx, a.User, host.Bytes([]byte(edited)), placement)
	return err
}

// refuseKeys reports those of the keys that are given, since they have no use in this state.
func refuseKeys(r *plan.Reader, state string, keys ...string) {
	for _, key := range keys {
		if node := r.Node(key); node != nil {
			r.Problems().Add(node.Pos, fmt.Sprintf("%q has no use with state: %s", key, state), "remove it")
		}
	}
}
