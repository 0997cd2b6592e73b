package workflows

import (
	"cmp"
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"starter/internal/plan/outline"
)

const (
	// maxLoad bounds the steps that one workflow has under way, each counted with its weight. A
	// workflow that has continued as new opens them all again, and must get further than that
	// before its own history is full.
	maxLoad = 500
	// maxChildren is how many sub-plans get a child workflow. One costs as much as dozens of quick
	// steps, so any more are walked in place, like groups.
	maxChildren = 32
	// A workflow continues as a new one when its history has this many events, or bytes.
	maxEvents       = 7500
	maxHistoryBytes = 24 << 20
)

// walker holds what all the branches of one workflow share.
type walker struct {
	input Input
	// branches counts the steps under way beyond the first in each list, and load sums their weights.
	branches, load int
	interrupting   int
	// awaited counts the ordinary activities and children that are yet to answer, and answers those that have.
	awaited, answers int
	children         int
	pace             pace
	rush             rush
	// The workflow ends when the walk is done, its history is full, or it has met an error.
	done, full bool
	err        error
}

// walkAll walks the workflow's steps. When history has grown long it returns the error that
// continues the workflow as a new one, which joins the steps that are under way.
func (w *walker) walkAll(ctx workflow.Context) error {
	w.pace.heardAt = workflow.Now(ctx)
	workflow.Go(ctx, func(ctx workflow.Context) {
		if page := w.ask(ctx, string(Open), cmp.Or(string(w.input.Path), "the plan"), Request{Do: Open, Path: w.input.Path}, true).Page; page != nil {
			w.walk(ctx, w.input.Path, page)
		}
		w.done = true
	})
	if err := workflow.Await(ctx, func() bool { return w.err != nil || w.done || w.full }); err != nil {
		return err
	}
	if err := w.awaitLull(ctx); err != nil {
		return err
	}
	if w.err != nil || w.done {
		return w.err
	}
	return workflow.NewContinueAsNewError(ctx, workflow.GetInfo(ctx).WorkflowType.Name, w.input)
}

// awaitLull lets the answers that are on their way arrive. Temporal refuses to end a workflow
// while one does, and the worker must then replay the whole history.
func (w *walker) awaitLull(ctx workflow.Context) error {
	const lull, rounds = time.Second, 10
	for round, heard := 0, -1; w.err == nil && w.branches > 0 && heard != w.answers && round < rounds; round++ {
		heard = w.answers
		if err := workflow.Sleep(ctx, lull); err != nil {
			return err
		}
	}
	return workflow.Await(ctx, func() bool { return w.err != nil || w.done || w.interrupting == 0 })
}

// check notes an answer, and ends the workflow on an error that is no step's verdict.
func (w *walker) check(err error) {
	if w.answers++; w.err == nil {
		w.err = err
	}
}

// visit runs one step, or one part of a step that repeats.
func (w *walker) visit(ctx workflow.Context, item outline.Item, path outline.Path) outline.Status {
	if info := workflow.GetInfo(ctx); info.GetCurrentHistoryLength() > maxEvents || info.GetCurrentHistorySize() > maxHistoryBytes {
		w.full = true
		_ = workflow.Await(ctx, func() bool { return false }) // the next workflow starts the step
	}
	summary := string(path)
	if item.Targets != "" {
		summary += " on " + item.Targets
	}
	var status outline.Status
	if item.Conditional {
		looked, _ := w.pace.askLocally(ctx, string(Look), string(path), Request{Do: Look, Path: path}) // without an answer, the step itself says
		status = looked.Status
	}
	if status != outline.Skipped {
		status = w.perform(ctx, item, path, summary)
	}
	if status == outline.Skipped { // Temporal has no such status, so a mark in the timeline says it
		_, _ = w.pace.askLocally(ctx, string(outline.Skipped), string(path), Request{Do: Look, Path: path})
	}
	return status
}

func (w *walker) perform(ctx workflow.Context, item outline.Item, path outline.Path, summary string) outline.Status {
	if item.Weight == 0 {
		answer := w.ask(ctx, item.Kind, summary, Request{Do: Run, Path: path}, w.inQuickSeries(ctx))
		w.pace.note(answer.Verdict)
		return answer.Status
	}
	switch opened := w.ask(ctx, string(Open), summary, Request{Do: Open, Path: path}, w.inQuickSeries(ctx)); {
	case opened.Page == nil:
		return opened.Status
	case item.Child && w.children < maxChildren:
		return w.await(ctx, w.startChild(ctx, Input{Path: path})).Status
	default:
		w.walk(ctx, path, opened.Page)
		return w.ask(ctx, string(Close), string(path), Request{Do: Close, Path: path}, w.inQuickSeries(ctx)).Status
	}
}

func (w *walker) startChild(ctx workflow.Context, input Input) workflow.Future {
	const pathBytes = 400
	info := workflow.GetInfo(ctx)
	w.children++
	return workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID:          fmt.Sprintf("%s (%s-%d)", cut(string(input.Path), pathBytes), info.WorkflowExecution.RunID, w.children),
		StaticSummary:       cut(string(input.Path), pathBytes/2),
		WorkflowTaskTimeout: TaskTimeout,
	}), SubPlanWorkflow, input)
}
