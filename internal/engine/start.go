package engine

import (
	"context"
	"errors"
	"time"

	"starter/internal/base/value"
	"starter/internal/plan/outline"
)

// Handle is all that the workflow's activities can do with a step.
type Handle struct{ step *Step }

// Inside returns the steps that this one holds, or nil.
func (h Handle) Inside() *Block { return h.step.block }

// Run does a step that holds no others, or a flat loop, and returns its verdict. If ctx ends first the work goes on.
// With retries, it returns a *Retry when some host is due another try, which the next such call starts.
func (h Handle) Run(ctx context.Context, retries bool) (outline.Verdict, error) {
	s := h.step
	s.requested.raise()
	s.start()
	if s.block != nil && s.block.running.raise() {
		go s.block.runItems()
	}
	var err error
	if retries && s.Retry != nil {
		err = s.pauses.await(ctx, &s.ended)
	} else {
		err = s.ended.await(ctx)
	}
	if err != nil {
		return outline.Verdict{}, err
	}
	verdict := s.verdict
	if item := s.failedItem(); item != nil && verdict.Message == "" {
		verdict.Message = blame(item)
	}
	return verdict, nil
}

// Open readies a step that holds others, and returns the first page of them. If the step has ended
// instead, it returns its verdict.
func (h Handle) Open(ctx context.Context) (outline.Verdict, *outline.Page, error) {
	s := h.step
	s.requested.raise()
	s.start()
	if err := s.opened.await(ctx); err != nil {
		return outline.Verdict{}, nil, err
	}
	if s.ended.isRaised() {
		return s.verdict, nil, nil
	}
	page, err := s.block.Page(ctx, 0)
	return outline.Verdict{Status: outline.Running}, page, err
}

// start begins to evaluate the step, unless that has begun.
func (s *Step) start() {
	if !s.started.raise() {
		return
	}
	go func() {
		defer s.opened.raise()
		s.startedAt = time.Now()
		var result outcome
		err := surviving(func() (err error) {
			result, err = s.evaluate()
			return err
		})
		if err != nil || result.status != outline.Running {
			s.end(result, err)
		}
	}()
}

// errLater is what `when` runs into if it needs an item or a host that is not chosen yet.
var errLater = errors.New("target and item are not known here")

func (s *Step) evaluate() (outcome, error) {
	if s.parent == nil {
		return outcome{status: outline.Running}, s.Execution.inquiry.prepare()
	}
	s.takeOwnKeys()
	// After a cancel, a step that an earlier execution started is still walked, so that whatever
	// it left running is collected.
	if s.halt.Err() != nil && s.before.Execution == 0 {
		return outcome{status: outline.Pending}, nil
	}
	if s.Execution.part.LeftOut[s.Path.Plain()] {
		if s.Kind != "message" {
			s.leaveUnmet()
		}
		return outcome{status: outline.Skipped, message: outline.LeftOutMessage}, nil
	}
	if s.When != nil {
		early := s.scope()
		early.Target = value.Unavailable(errLater)
		if s.repeats() && s.ForEach.IsSet() {
			early.Item = early.Target
		}
		if wanted, err := s.When.Bool(early); err != nil && !errors.Is(err, errLater) {
			return outcome{}, err
		} else if err == nil && !wanted {
			return outcome{status: outline.Skipped, message: "its `when` is false"}, nil
		}
	}
	switch s.wanted.raise(); {
	case s.block == nil:
		return perform(s)
	case s.undoes != nil && !s.undoes.started.isRaised() && s.undoes.before.Execution == 0:
		return outcome{status: outline.Skipped, message: nothingToUndoMessage}, nil
	}
	return s.block.open()
}

// markBusy notes that the step does, or waits for, something real.
func (s *Step) markBusy() {
	for step := s; step != nil && step.busy.raise(); {
		step = step.parent
	}
}

// awaitTurn returns once the workflow has asked for the step. Nothing may be changed before that.
func (s *Step) awaitTurn() error {
	s.markBusy()
	return s.requested.await(s.Execution.Run.Attached)
}
