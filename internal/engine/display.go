package engine

import (
	"cmp"
	"context"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/base/lists"
	"starter/internal/base/value"
	"starter/internal/inventory"
	"starter/internal/plan/expr"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// This file has what a workflow's history says of a step, beyond its verdict.

// targetsLabel is where the step runs, with parameters filled in. It is "" if that depends on other steps or on a lookup.
func targetsLabel(s *Step) string {
	if !strings.Contains(s.TargetsText, expr.Opening) {
		return s.TargetsText
	}
	scope := s.scope()
	scope.Step = func(string) (value.Value, error) { return value.Value{}, errLater }
	scope.Group = scope.Step
	words, _ := s.Targets.Eval(scope) // the step reports a mistake when it runs
	names := lists.Map(words, func(word string) string { return inventory.WithoutPassword(s.Execution.Mask(word)) })
	const longest = 80
	label := diag.Abridge(names, 3)
	return strings.ToValidUTF8(label[:min(len(label), longest)], "")
}

// Look evaluates the step's `when`, and starts no work. Its verdict is skipped if that is false, and otherwise running.
func (h Handle) Look(ctx context.Context) (outline.Verdict, error) {
	s := h.step
	s.start()
	select {
	case <-s.wanted.done():
	case <-s.ended.done():
		if s.verdict.Status == outline.Skipped {
			return s.verdict, nil
		}
	case <-ctx.Done():
		return outline.Verdict{}, ctx.Err()
	}
	return outline.Verdict{Status: outline.Running}, nil
}

// Tolerated reports whether a step that has ended counts as a success though it failed, on some hosts or on all.
func (h Handle) Tolerated() bool {
	s := h.step
	return s.ended.isRaised() && s.verdict.Status == outline.Succeeded && (s.outcome.status == outline.Failed || s.block == nil && s.outcome.cause != "" || s.failedItem() != nil)
}

// Excerpt returns the last lines, masked, that the step's first failed command wrote, or the whole of its question.
// It is "" where the verdict's one line says as much.
func (h Handle) Excerpt() string {
	s := h.step
	const mostLines, mostBytes, longestQuestion = 10, 2 << 10, 16 << 10
	c := cmp.Or(s.failedItem(), s).crew.Load()
	if c == nil {
		return ""
	}
	for _, u := range c.units {
		work := u.work()
		if work.Mark != nil && work.Mark.Question && !strings.Contains(s.verdict.Message, work.Mark.Message) {
			return strings.ToValidUTF8(work.Mark.Message[:min(len(work.Mark.Message), longestQuestion)], "")
		}
		if work.Mark != nil || work.Result == nil || work.Result.Status != outline.Failed {
			continue
		}
		tail, _ := s.Execution.Ledger.Tail(complaint(work.Result), mostBytes) // the verdict stands without it
		if lines := strings.Split(strings.ToValidUTF8(strings.TrimSpace(tail), ""), "\n"); len(lines) > 1 {
			return u.String() + " ended with:\n" + strings.Join(lines[max(0, len(lines)-mostLines):], "\n")
		}
		break
	}
	return ""
}

// complaint is the stream that most likely says why a command failed.
func complaint(result *ledger.Result) ledger.Output {
	if result.Stderr.Size == 0 {
		return result.Stdout
	}
	return result.Stderr
}
