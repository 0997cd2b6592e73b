package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"
)

// When concurrent branches make requests in a rush, an activity for each would be most of their
// time, and local activities of their own would hold each other up. So one local activity after
// another carries all the open requests, and returns as soon as some have answers.
const (
	// A rush is rushRequests more than one for each rushGap.
	rushRequests = 10
	rushGap      = 20 * time.Millisecond
	// RushWait is how long the local activity waits for an answer. If none comes, the rush is over.
	// It is also how long a workflow task stays open while ordinary activities wait for it to end.
	RushWait = 50 * time.Millisecond
	// MaxReplySize bounds the sum of Answer.Size in one reply.
	MaxReplySize = maxLocalSteps / 2
)

// rush holds the requests that are being carried.
type rush struct {
	open []*carried
	// clearAt is when the requests so far would all have been made, at one for each rushGap.
	clearAt time.Time
	// carrying is set while a coroutine is in carryAll.
	carrying bool
}

type carried struct {
	Request
	name, summary string
	madeAt        time.Time
	// settle gives the answer, which is empty if an ordinary activity is to take over.
	settle workflow.Settable
}

// inRush counts a request, and reports whether it is to be carried.
func (w *walker) inRush(ctx workflow.Context) bool {
	if w.branches == 0 {
		return false
	}
	r, now := &w.rush, workflow.Now(ctx)
	backlog := min(max(r.clearAt.Sub(now), 0)+rushGap, 2*rushRequests*rushGap)
	r.clearAt = now.Add(backlog)
	return backlog > rushRequests*rushGap && w.pace.lastTook < maxLocalTime
}

func (w *walker) carry(ctx workflow.Context, name, summary string, request Request) (answer Answer) {
	future, settle := workflow.NewFuture(ctx)
	w.rush.open = append(w.rush.open, &carried{request, name, summary, workflow.Now(ctx), settle})
	if !w.rush.carrying {
		w.rush.carrying = true
		workflow.Go(ctx, w.carryAll)
	}
	_ = future.Get(ctx, &answer) // it is never set to an error
	return answer
}

func (w *walker) carryAll(ctx workflow.Context) {
	r := &w.rush
	for letBranchesAsk(ctx); len(r.open) > 0; letBranchesAsk(ctx) {
		if w.pace.taskIsFull(ctx) || w.awaited+w.interrupting > 0 && workflow.Now(ctx).Sub(w.pace.heardAt) >= RushWait {
			w.await(ctx, call(ctx, string(Yield), "record the steps so far", Request{Do: Yield}))
			continue
		}
		sent, request := r.open, Request{Do: Carry}
		for _, c := range sent {
			request.Requests = append(request.Requests, c.Request)
		}
		newest := sent[len(sent)-1]
		summary := newest.summary
		if len(sent) > 1 {
			summary += fmt.Sprintf(", and %d more", len(sent)-1)
		}
		reply, _ := w.pace.askLocally(ctx, newest.name, summary, request) // after an error, ordinary activities take over
		if len(reply.Answers) == 0 {
			r.clearAt = time.Time{}
		}
		var left []*carried
		for _, c := range sent {
			if answer, answered := reply.Answers[c.Path]; answered || len(reply.Answers) == 0 || workflow.Now(ctx).Sub(c.madeAt) >= maxLocalTime {
				w.pace.localSteps += answer.Size()
				c.settle.SetValue(answer)
			} else {
				left = append(left, c)
			}
		}
		r.open = append(left, r.open[len(sent):]...)
	}
	r.carrying = false
}

// letBranchesAsk gives the other coroutines the turns in which an answer leads to the next request: one
// for the step to end, one for its list to start the next, and one for that to ask. A later request only waits longer.
func letBranchesAsk(ctx workflow.Context) {
	for range 3 {
		passed := false
		workflow.Go(ctx, func(workflow.Context) { passed = true })
		_ = workflow.Await(ctx, func() bool { return passed })
	}
}
