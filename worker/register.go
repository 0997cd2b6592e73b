package worker

import (
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"starter/activities"
	"starter/workflows"
)

// binaryChecksum keeps the SDK from hashing the whole executable on every run.
const binaryChecksum = "starter"

// newWorker returns the Temporal worker of one execution, on a task queue of its own.
func newWorker(temporal client.Client, queue string, serve activities.Activities) sdk.Worker {
	// The workflow and the engine bound what runs. A limit here could only starve a lock's holder.
	const unbounded = 1 << 20
	sdk.SetBinaryChecksum(binaryChecksum)
	w := sdk.New(temporal, queue, sdk.Options{
		MaxConcurrentActivityExecutionSize: unbounded,
		MaxHeartbeatThrottleInterval:       activities.HeartbeatInterval,
		DeadlockDetectionTimeout:           workflows.TaskTimeout,
		DisableRegistrationAliasing:        true,
	})
	RegisterWorkflows(w)
	serve.Register(w)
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
