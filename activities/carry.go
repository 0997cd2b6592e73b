package activities

import (
	"context"
	"time"

	"starter/internal/plan/outline"
	"starter/workflows"
)

// linger is how long the first answer waits for others to share its reply.
const linger = time.Millisecond

// carry makes several requests, and returns the first answers. The work on the rest goes on, for the next request to join.
func (a Activities) carry(ctx context.Context, requests []workflows.Request) map[outline.Path]workflows.Answer {
	type reply struct {
		path   outline.Path
		answer workflows.Answer
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	replies := make(chan reply, len(requests))
	for _, request := range requests {
		go func() {
			var given workflows.Answer
			step, err := a.Execution.Step(request.Path)
			if err == nil {
				given, err = answer(ctx, step, request, false)
			}
			if err != nil || a.failure(step, given.Verdict) != nil {
				given = workflows.Answer{} // an ordinary activity is to show the failure
			}
			replies <- reply{request.Path, given}
		}()
	}
	answers, timer := map[outline.Path]workflows.Answer{}, time.NewTimer(workflows.RushWait)
	for size := 0; len(answers) < len(requests) && size < workflows.MaxReplySize; {
		select {
		case r := <-replies:
			if size == 0 {
				timer.Reset(linger)
			}
			answers[r.path], size = r.answer, size+r.answer.Size()
		case <-timer.C:
			return answers
		}
	}
	return answers
}
