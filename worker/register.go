// Package worker registers the workflows and activities with Temporal, and has the service that takes jobs.
package worker

import (
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"starter/activities"
	"starter/internal/engine"
	"starter/workflows"
)

// binaryChecksum keeps the SDK from hashing the whole executable on every run.
const binaryChecksum = "starter"

// New returns the Temporal worker of one execution, on a task queue of its own.
func New(temporal client.Client, queue, planType string, execution *engine.Execution) sdk.Worker {
	// The workflow and the engine bound what runs. A limit here could only starve a lock's holder.
	const unbounded = 1 << 20
	sdk.SetBinaryChecksum(binaryChecksum)
	w := sdk.New(temporal, queue, sdk.Options{
		MaxConcurrentActivityExecutionSize: unbounded,
		MaxHeartbeatThrottleInterval:       activities.HeartbeatInterval,
		DeadlockDetectionTimeout:           workflows.TaskTimeout,
		DisableRegistrationAliasing:        true,
	})
	RegisterWorkflows(w, planType)
	activities.Activities{Execution: execution, Complete: func(info activity.Info, answer workflows.Answer) {
		// If this fails, the activity's next try gives the same answer.
		_ = temporal.CompleteActivityByID(execution.Run.Attached, info.Namespace, info.WorkflowExecution.ID, info.WorkflowExecution.RunID, info.ActivityID, answer, nil)
	}}.Register(w)
	return w
}

// RegisterWorkflows registers the workflows that walk a plan, with a worker or a replayer.
// planType is the type that the plan's own workflow was started under.
func RegisterWorkflows(registry sdk.WorkflowRegistry, planType string) {
	registry.RegisterWorkflowWithOptions(workflows.Plan, workflow.RegisterOptions{Name: planType})
	registry.RegisterWorkflowWithOptions(workflows.SubPlan, workflow.RegisterOptions{Name: workflows.SubPlanWorkflow})
}
