package main

import (
	"fmt"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"starter/internal/home"
	"starter/internal/report"
	"starter/internal/server"
)

func newUICommand(g *globals) *cobra.Command {
	var printLink bool
	command := &cobra.Command{
		Use:   "ui [RUN]",
		Short: "Open the Temporal web UI in a browser",
		Long: `Open the Temporal web UI in a browser, on RUN or else on the list of runs.

This signs the browser in until the server next stops, so the links that other
commands print work too. The UI is read-only.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			pageOf, err := uiPage(args)
			if err != nil {
				return err
			}
			dir, err := home.Open()
			if err != nil {
				return err
			}
			endpoint, err := server.Start(command.Context(), dir)
			if err != nil {
				return err
			}
			link := pageOf(endpoint)
			if printLink {
				link = endpoint.SignInURL(link)
			} else if err := openBrowser(command, dir, endpoint, link); err != nil {
				return err
			}
			if g.format == formatJSON {
				return report.WriteJSON(command.OutOrStdout(), map[string]string{"url": link})
			}
			_, err = fmt.Fprintln(command.OutOrStdout(), link)
			return err
		},
	}
	command.Flags().BoolVar(&printLink, "print", false, "open nothing, and print a link that signs a browser in (keep it secret)")
	return command
}

// uiPage finds the page that args asks for, before any server is started for it.
func uiPage(args []string) (func(server.Endpoint) string, error) {
	if len(args) == 0 {
		return server.Endpoint.RunsURL, nil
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
		return server.Endpoint.RunsURL, nil
	}
	return func(endpoint server.Endpoint) string {
		return endpoint.RunURL(run.Begin.Workflow, run.Begin.WorkflowRun)
	}, nil
}

func openBrowser(command *cobra.Command, dir home.Dir, endpoint server.Endpoint, page string) error {
	file, err := endpoint.SignInFile(dir, page)
	if err != nil {
		return err
	}
	command.PrintErrln("Opening a browser. If it shows nothing, `starter ui --print` gives a link to paste.")
	browser.Stdout = browser.Stderr
	if err := browser.OpenURL(file); err != nil {
		return fmt.Errorf("open a browser: %w", err)
	}
	return nil
}
