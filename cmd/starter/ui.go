package main

import (
	"fmt"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"starter/internal/diag"
	"starter/internal/report"
	"starter/internal/server"
	"starter/worker"
)

func newUICommand(g *globals) *cobra.Command {
	var onlyLink bool
	command := &cobra.Command{
		Use:   "ui [RUN]",
		Short: "Open the Temporal web UI in a browser",
		Long: `Open the Temporal web UI in a browser, on RUN or else on the list of runs.

This signs the browser in until the server next stops, so the links that other
commands print work too. The UI is read-only.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			link, err := openUI(command, args, onlyLink)
			if err != nil {
				return err
			}
			if g.format == formatJSON {
				return report.WriteJSON(command.OutOrStdout(), map[string]string{"url": link})
			}
			_, err = fmt.Fprintln(command.OutOrStdout(), link)
			return err
		},
	}
	command.Flags().BoolVar(&onlyLink, "print", false, "open nothing, and print a link that signs a browser in (keep it secret)")
	return command
}

// pages are the addresses in a web UI.
type pages interface {
	RunsURL() string
	RunURL(workflowID, runID string) string
}

// openUI returns the link to print, having opened it unless onlyLink is set.
func openUI(command *cobra.Command, args []string, onlyLink bool) (string, error) {
	pageIn, err := uiPage(args)
	if err != nil {
		return "", err
	}
	site, err := worker.OpenSite()
	if err != nil {
		return "", err
	}
	if cluster := site.Cluster(); cluster != nil {
		link := pageIn(cluster)
		if link == "" {
			return "", diag.Problem{Cause: "the address of the cluster's web UI is not known", Remedy: "set " + server.UIVariable}
		}
		if !onlyLink {
			err = openBrowser(command, link)
		}
		return link, err
	}
	endpoint, err := server.Start(command.Context(), site.Home)
	if err != nil {
		return "", err
	}
	link := pageIn(endpoint)
	if onlyLink {
		return endpoint.SignInURL(link), nil
	}
	file, err := endpoint.SignInFile(site.Home, link)
	if err != nil {
		return "", err
	}
	return link, openBrowser(command, file)
}

// uiPage finds the page that args asks for, before any server is started for it.
func uiPage(args []string) (func(pages) string, error) {
	if len(args) == 0 {
		return pages.RunsURL, nil
	}
	site, summary, err := pickRun(args)
	if err != nil {
		return nil, err
	}
	run, err := site.Ledger.Load(summary.ID)
	if err != nil {
		return nil, err
	}
	if run.Begin.WorkflowRun == "" { // its worker died before the first execution began
		return pages.RunsURL, nil
	}
	return func(ui pages) string { return ui.RunURL(run.Begin.Workflow, run.Begin.WorkflowRun) }, nil
}

func openBrowser(command *cobra.Command, address string) error {
	command.PrintErrln("Opening a browser. If it shows nothing, `starter ui --print` gives a link to paste.")
	browser.Stdout = browser.Stderr
	if err := browser.OpenURL(address); err != nil {
		return fmt.Errorf("open a browser: %w", err)
	}
	return nil
}
