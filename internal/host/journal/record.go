package journal

import (
	"fmt"
	"slices"
	"strings"

	"starter/internal/host"
	"starter/internal/host/session"
)

// journalVersion is the format of docs/internals/journal.md. session/sh/job.sh writes it into each claim.
const journalVersion = 1

// A record is what a job's file in the journal says.
type record struct {
	exists bool // somebody has claimed the job, or tried to
	void   bool
	lost   bool // it took the place of a record that may have been removed

	boot, token string
	wrapper     int

	leader  int // the command's shell; 0 until the command is reached
	started string

	exited   bool
	exitCode int
	pumps    [2]int

	stop                   host.State // set only if the stop came before the exit
	dead, ended, forgotten bool
	relogin                bool // the command changed a file that is read at login

	living []int
}

// parseRecord reads only whole lines that end in " .", so a torn write is never taken for a result.
func parseRecord(text string) (record, error) {
	r := record{exists: text != ""}
	for i, line := range strings.SplitAfter(text, "\n") {
		body, whole := strings.CutSuffix(line, " .\n")
		words := strings.Split(body, " ")
		if whole && i == 0 {
			if err := r.readClaim(words); err != nil {
				return r, err
			}
		} else if whole {
			r.readEvent(words)
		}
	}
	return r, nil
}

func (r *record) readClaim(words []string) error {
	if len(words) < 2 {
		return nil
	}
	if version := session.Number(words[1]); version > journalVersion {
		return fmt.Errorf("the journal on the host has version %d, and this program reads up to %d; use a newer starter", version, journalVersion)
	}
	switch {
	case words[0] == "void" && len(words) == 2:
		r.void = true
	case words[0] == "lost" && len(words) == 2:
		r.lost = true
	case words[0] == "claim" && len(words) == 7:
		r.boot, r.wrapper, r.token = words[2], session.Number(words[3]), words[5]
	}
	return nil
}

func (r *record) readEvent(words []string) {
	switch kind := words[0]; {
	case kind == "pid" && len(words) == 3 && session.Number(words[1]) > 1:
		r.leader, r.started = session.Number(words[1]), words[2]
	case kind == "exit" && len(words) == 4 && min(session.Number(words[1]), session.Number(words[2]), session.Number(words[3])) >= 0:
		r.exited, r.exitCode, r.pumps = true, session.Number(words[1]), [2]int{session.Number(words[2]), session.Number(words[3])}
	case kind == "timeout" && r.stop == 0 && !r.exited:
		r.stop = host.TimedOut
	case kind == "stop" && r.stop == 0 && !r.exited:
		r.stop = host.Stopped
	case kind == "dead":
		r.dead = true
	case kind == "relogin":
		r.relogin = true
	case kind == "end":
		r.ended = true
	case kind == "forgotten":
		r.forgotten = true
	}
}

func (r *record) lives(pid int) bool { return slices.Contains(r.living, pid) }
