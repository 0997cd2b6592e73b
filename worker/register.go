package worker

import (
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"starter/activities"
	"starter/internal/outline"
	"starter/workflows"
)

// newWorker returns the Temporal worker of one execution, on a task queue of its own.
func newWorker(temporal client.Client, queue string, serve activities.Activities, steps []outline.Step) sdk.Worker {
	// The workflow and the engine bound what runs. A limit here could only starve a lock's holder.
	const unbounded = 1 << 20
	sdk.SetBinaryChecksum("starter") // or the SDK hashes the whole executable on every run
	w := sdk.New(temporal, queue, sdk.Options{
		MaxConcurrentActivityExecutionSize: unbounded,
		MaxHeartbeatThrottleInterval:       activities.HeartbeatInterval,
		DeadlockDetectionTimeout:           workflows.TaskTimeout,
		DisableRegistrationAliasing:        true,
	})
	RegisterWorkflows(w)
	named := func(name string) activity.RegisterOptions {
		return activity.RegisterOptions{Name: name, DisableAlreadyRegisteredCheck: true}
	}
	w.RegisterActivityWithOptions(serve.Start, named(workflows.OpenActivity))
	w.RegisterActivityWithOptions(serve.Close, named(workflows.CloseActivity))
	w.RegisterActivityWithOptions(serve.Recall, named(workflows.RecallActivity))
	w.RegisterActivityWithOptions(serve.Interrupt, named(workflows.InterruptActivity))
	w.RegisterActivityWithOptions(serve.Finish, named(workflows.FinishActivity))
	kinds := map[string]bool{}
	for _, step := range outline.All(steps) {
		if !kinds[step.Kind] {
			kinds[step.Kind] = true
			w.RegisterActivityWithOptions(serve.Start, named(step.Kind))
		}
	}
	return w
}

// RegisterWorkflows registers the workflows that walk a plan, with a worker or a replayer.
func RegisterWorkflows(registry interface {
	RegisterWorkflowWithOptions(any, workflow.RegisterOptions)
},
) {
	registry.RegisterWorkflowWithOptions(workflows.Plan, workflow.RegisterOptions{Name: workflows.PlanWorkflow})
	registry.RegisterWorkflowWithOptions(workflows.SubPlan, workflow.RegisterOptions{Name: workflows.SubPlanWorkflow})
}
