package main

import "github.com/spf13/cobra"

func verbs() []func(*globals) *cobra.Command {
	return []func(*globals) *cobra.Command{
		// Each verb is made in the file of its name.
		newRunCommand,
		newResumeCommand,
		newApproveCommand,
		newCancelCommand,
		newHostCommand,
		newScheduleCommand,
		newWorkerCommand,
		newServeCommand,
		newServerCommand,
		newUICommand,
		newStatusCommand,
		newRunsCommand,
		newLogsCommand,
		newPruneCommand,
		newValidateCommand,
		newGraphCommand,
		newInitCommand,
		newInventoryCommand,
		newGroupCommand,
		newCommandCommand,
		newScriptCommand,
		newTaskCommand,
		newPlanCommand,
		newFileCommand,
		newApplyCommand,
		newDoctorCommand,
		newSchemaCommand,
		newVersionCommand,
	}
}
