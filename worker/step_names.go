package worker

import (
	"strings"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	sdk "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"starter/activities"
	"starter/workflows"
)

// stepNames registers each local activity that is named after a step, as the workflow asks for it.
// They cannot be listed beforehand: a program's steps and a step's parts are known only as they run.
type stepNames struct {
	interceptor.WorkerInterceptorBase
	registry sdk.ActivityRegistry
	serve    activities.Activities
}

func (n *stepNames) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	return &namesInbound{interceptor.WorkflowInboundInterceptorBase{Next: next}, n}
}

type namesInbound struct {
	interceptor.WorkflowInboundInterceptorBase
	names *stepNames
}

func (i *namesInbound) Init(next interceptor.WorkflowOutboundInterceptor) error {
	return i.Next.Init(&namesOutbound{interceptor.WorkflowOutboundInterceptorBase{Next: next}, i.names})
}

type namesOutbound struct {
	interceptor.WorkflowOutboundInterceptorBase
	names *stepNames
}

func (o *namesOutbound) ExecuteLocalActivity(ctx workflow.Context, name string, args ...any) workflow.Future {
	if strings.Contains(name, workflows.StepSeparator) {
		o.names.registry.RegisterActivityWithOptions(o.names.serve.Start, activity.RegisterOptions{Name: name, DisableAlreadyRegisteredCheck: true})
	}
	return o.Next.ExecuteLocalActivity(ctx, name, args...)
}
