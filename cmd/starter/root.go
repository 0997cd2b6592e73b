package main

import "github.com/spf13/cobra"

func newRootCommand(g *globals) *cobra.Command {
	root := &cobra.Command{
		Use:   "starter",
		Short: "Run infrastructure plans that resume where they failed",
		Long: `Run infrastructure plans that resume where they failed.

Exit status: 0 succeeded; 1 failed; 2 bad usage or input, and nothing ran;
3 stopped for a decision; 4 a check found differences;
130 cancelled. Bolt's commands exit with 0 or 1.`,
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	g.declare(root.PersistentFlags())
	root.Flags().Bool("version", false, "print the version") // or cobra would also take -v, which is Bolt's --verbose
	root.SetVersionTemplate(thisBuild().String())

	cobra.EnableCommandSorting = false
	section := func(title string, verbs ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, verb := range verbs {
			verb.GroupID = title
		}
		root.AddCommand(verbs...)
	}
	section("Write plans:", newInitCommand(g), newValidateCommand(g), newGraphCommand(g), newSecretCommand(g), newSchemaCommand())
	section("Run plans:", newCheckCommand(g), newRunCommand(g), newResumeCommand(g), newApproveCommand(g), newCancelCommand(g), newScheduleCommand(g))
	section("Look at runs:", newStatusCommand(g), newLogsCommand(g), newRunsCommand(g), newUICommand(g), newPruneCommand(g))
	section("Bolt's commands:", newCommandCommand(g), newScriptCommand(g), newTaskCommand(g), newPlanCommand(g),
		newFileCommand(g), newApplyCommand(g), newInventoryCommand(g), newGroupCommand(g))
	const upkeep = "Look after starter:"
	section(upkeep, newDoctorCommand(g), newRepairCommand(g), newStoreCommand(g), newServerCommand(g), newWorkerCommand(), newVersionCommand(g))
	root.SetHelpCommandGroupID(upkeep)
	root.SetCompletionCommandGroupID(upkeep)
	root.AddCommand(newBackgroundCommand())
	root.AddCommand(boltOnlyCommands()...)

	addCompletions(g, root)
	root.InitDefaultCompletionCmd()
	addArgumentChecks(root)
	extendHelp(root)
	acceptBoltSpellings(root)
	return root
}
