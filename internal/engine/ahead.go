package engine

import (
	"context"
	"sync/atomic"

	"starter/internal/host"
	"starter/internal/steps/kind"
)

// A look is what one host is asked about a series, by place. It has nothing for a step that will be skipped.
type look struct {
	questions []*question
	// stop kills the guard that the host is running, and over is raised when it runs no more.
	stop context.CancelFunc
	over signal
}

// A question is whether a step has nothing to do: since a file is in place, or its guard holds.
type question struct {
	// about is all that the answer depends on. The step takes the answer only if it comes to the same.
	about subject
	file  *host.File

	// answered is raised once same is set.
	answered signal
	same     bool
	taken    atomic.Bool
}

type subject struct{ input, endpoint, guard string }

// foreseen returns the host's answer to whether the unit has nothing to do, if there is one that still counts.
// The first step of a series asks. ctx bounds the wait for a guard, and its end kills that.
func (a *attempt) foreseen(ctx context.Context, guard string) (same, known bool) {
	at := a.step.seat
	if at.series == nil {
		return false, false
	}
	if at.place == 0 {
		at.looks.Obtain(a.Target, func() *look { return &look{} }).begin(ctx, a)
	}
	l := at.looks.Get(a.Target)
	if l == nil || int(at.place) >= len(l.questions) {
		return false, false
	}
	q := l.questions[at.place]
	if q == nil || q.taken.Swap(true) {
		return false, false
	}
	select {
	case <-q.answered.done():
	case <-l.over.done():
	case <-ctx.Done():
		l.stop()
	}
	known = q.answered.isRaised() && q.about == subject{a.input, a.site.On.Endpoint.Key(), guard}
	return known && q.same, known
}

// begin compares the files, and starts the guards that come before any difference. It does nothing the second time.
func (l *look) begin(ctx context.Context, first *attempt) {
	if l.stop != nil {
		return
	}
	s, e, site := first.step, first.step.Execution, first.site
	running, stop := context.WithCancel(e.Run.Attached)
	l.questions, l.stop = questionsFor(first.unit), stop

	var files []host.File
	var ofFiles, ofGuards []*question
	for _, q := range l.questions {
		if q != nil && q.about.guard == "" {
			files, ofFiles = append(files, *q.file), append(ofFiles, q)
		}
	}
	inPlace, _ := site.Host.Has(ctx, site.RunAs, files) // without an answer, each step asks for itself
	for i, same := range inPlace {
		ofFiles[i].answer(same)
	}
	var guards []string
	for _, q := range l.questions {
		if q != nil && q.about.guard != "" {
			guards, ofGuards = append(guards, q.about.guard), append(ofGuards, q)
		} else if q != nil && !q.same && !e.Check {
			break
		}
	}
	if len(s.targets) > e.Concurrency { // the guards would outlast the host's turn
		guards = nil
	}
	go func() { // a slow guard must not hold up the steps before it
		defer l.over.raise()
		defer stop()
		defer context.AfterFunc(s.stop, stop)()
		_ = site.Host.ExecEach(running, site.RunAs, guards, !e.Check, func(i, exitCode int) { ofGuards[i].answer(exitCode == 0) })
	}()
}

func (q *question) answer(same bool) {
	q.same = same
	q.answered.raise()
}

// questionsFor evaluates the steps of a series for the host of its first unit, up to one that cannot be evaluated yet.
func questionsFor(first *unit) (questions []*question) {
	scope := scopeAhead(first.step, first.target)
	for _, m := range first.step.seat.members {
		if m.decisions(first.Target).Skipped() {
			break
		}
		if m.When != nil {
			if wanted, err := m.When.Bool(scope); err != nil {
				break
			} else if !wanted {
				questions = append(questions, nil)
				continue
			}
		}
		site := *first.site
		site.Scope = scope
		task, err := m.prepare(&site)
		guard, guardErr := guardOf(m.Step, &site, task)
		if err != nil || guardErr != nil || guard == "" && task.Places == nil {
			break
		}
		questions = append(questions, &question{about: subject{inputOf(m.Step, &site, task), site.On.Endpoint.Key(), guard}, file: task.Places})
	}
	return questions
}

// foreseeFile has the attempt stand for a comparison, if the host has said that its file is in place.
func (a *attempt) foreseeFile() {
	if a.step.Unless.IsSet() {
		return
	}
	ctx, cancel := a.bounded()
	defer cancel()
	if same, _ := a.foreseen(ctx, ""); same {
		a.compared, a.record.Idle = new(kind.Compared()), true
	}
}
