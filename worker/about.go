package worker

import (
	"fmt"
	"strings"

	"go.temporal.io/sdk/client"

	"starter/workflows"
)

// workflowType names the plan. Besides the estate, it is all that the web UI's list says of a run.
func (p *Prepared) workflowType() string {
	kind := "plan "
	if p.Header.AdHoc {
		kind = "ad hoc "
	}
	return kind + strings.ToValidUTF8(p.Header.Plan[:min(len(p.Header.Plan), 200)], "")
}

func (p *Prepared) about() workflows.About {
	about := workflows.About{Plan: p.Header.PlanFile, Run: p.Header.ID, Schedule: p.Frozen.Schedule, Worker: p.Frozen.Worker, Output: "starter logs " + p.Header.ID}
	if earlier := p.run.Begin; earlier.WorkflowRun != "" {
		about.Continues = fmt.Sprintf("execution %d of this run, Run ID %s", earlier.Execution, earlier.WorkflowRun)
	}
	return about
}

// options describes the workflow. Unlike a query's answer, all of it stays readable once the worker has gone.
func (p *Prepared) options() client.StartWorkflowOptions {
	about := p.about()
	summary := fmt.Sprintf("%s, run %s", p.workflowType(), about.Run)
	if p.Run != "" {
		summary += fmt.Sprintf(", resume %d", p.begin.Execution-1)
	}
	var details strings.Builder
	for _, item := range [][2]string{
		{"Plan", about.Plan}, {"Estate", p.Header.Estate}, {"Run", about.Run}, {"Continues", about.Continues}, {"Schedule", about.Schedule},
		{"Worker", about.Worker}, {"Output", about.Output}, {"To carry on if it stops", "starter resume " + about.Run},
	} {
		if item[1] != "" {
			fmt.Fprintf(&details, "- %s: %s\n", item[0], code(item[1]))
		}
	}
	return client.StartWorkflowOptions{
		ID: workflowID(p.Header.Estate), TaskQueue: p.queue, WorkflowTaskTimeout: workflows.TaskTimeout,
		Memo: map[string]any{runMemo: about.Run}, StaticSummary: code(summary), StaticDetails: details.String(),
		WorkflowExecutionErrorWhenAlreadyStarted: true,
	}
}

// code makes text safe in Markdown.
func code(text string) string {
	return "`" + strings.NewReplacer("`", "'", "\n", " ", "\r", " ").Replace(text) + "`"
}
