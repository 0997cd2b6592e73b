package workflows

import (
	"errors"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"starter/internal/plan/outline"
)

// Verb is what a Request asks for.
type Verb string

// The verbs.
const (
	// Run does a step, and Open readies one that holds others and answers with its first page.
	Run  Verb = "run"
	Open Verb = "open"
	// Look evaluates a step's `when`, so that a step that is skipped never shows as one that ran.
	Look Verb = "when"
	// Next asks for the page of a list that starts at Index.
	Next Verb = "next"
	// Keep ends the steps of a list, from Index on, that have nothing left to do. It starts no work.
	Keep Verb = "keep"
	// Close ends a step whose list has been walked.
	Close Verb = "close"
	// Carry makes all of Requests, and answers as soon as some of them have answers.
	Carry Verb = "carry"
	// Yield does nothing. As an ordinary activity it ends the workflow task.
	Yield Verb = "yield"
)

// Request is what a workflow asks of the engine about the step at Path. Asking twice is harmless.
type Request struct {
	Do    Verb         `json:"do"`
	Path  outline.Path `json:"path,omitempty"`
	Index int          `json:"index,omitempty"`
	// Requests are those to Carry, each about another step.
	Requests []Request `json:"requests,omitempty"`
}

// Answer is the reply to a Request. It is empty if a local activity ran out of time.
type Answer struct {
	outline.Verdict
	Page *outline.Page `json:"page,omitempty"`
	// Statuses are those of the consecutive steps that Keep has ended.
	Statuses []outline.Status `json:"statuses,omitempty"`
	// Answers are those that Carry has. An empty one leaves its request to an ordinary activity.
	Answers map[outline.Path]Answer `json:"answers,omitempty"`
}

// Size is about how many steps' verdicts would take the same room in history.
func (a Answer) Size() int {
	const itemsPerVerdict = 4
	if a.Page == nil {
		return 1
	}
	return 1 + len(a.Page.Items)/itemsPerVerdict
}

// One dynamic activity serves every request, so that each can be named after its step. It takes its
// argument as converter.EncodedValues, and a local activity's argument is passed as it is.
var _ converter.EncodedValues = Request{}

// HasValues implements converter.EncodedValues.
func (Request) HasValues() bool { return true }

// Get implements converter.EncodedValues.
func (r Request) Get(into ...any) error {
	*into[0].(*Request) = r
	return nil
}

// ask returns the answer to a request. If quick is set, or in a rush, a local activity is tried first.
func (w *walker) ask(ctx workflow.Context, name, summary string, request Request, quick bool) Answer {
	var answer Answer
	if quick {
		answer, _ = w.pace.askLocally(ctx, name, summary, request) // after an error, an ordinary activity takes over
	} else if request.Do != Keep && w.inRush(ctx) {
		answer = w.carry(ctx, name, summary, request)
	}
	if answer.Status != "" || answer.Page != nil {
		return answer
	}
	return w.await(ctx, call(ctx, name, summary, request))
}

// await returns the answer of an activity or a child. After any other error, the workflow ends.
func (w *walker) await(ctx workflow.Context, future workflow.Future) Answer {
	w.awaited++
	answer, err := answerOf(ctx, future)
	w.awaited--
	w.pace.localSteps, w.pace.heardAt = 0, workflow.Now(ctx)
	if w.check(err); err != nil {
		_ = workflow.Await(ctx, func() bool { return false })
	}
	return answer
}

// Tolerated is the type of a step's failure that the plan carries on from.
const Tolerated = "tolerated"

// answerOf also reads the failure that has a step's status as its type, which is how every step that
// is not done ends: Temporal shows a result as a success. After any other failure the step may still be running.
func answerOf(ctx workflow.Context, future workflow.Future) (answer Answer, err error) {
	err = future.Get(ctx, &answer)
	if stopped, ok := errors.AsType[*temporal.CanceledError](err); ok && stopped.HasDetails() { // a sub-plan
		err = stopped.Details(&answer)
	} else if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		switch status := outline.Status(failure.Type()); status {
		case Tolerated:
			return Answer{Verdict: outline.Verdict{Status: outline.Succeeded}}, nil
		case outline.Failed, outline.Unknown, outline.Waiting, outline.Cancelled, outline.Pending:
			return Answer{Verdict: outline.Verdict{Status: status}}, nil
		}
	}
	return answer, err
}
