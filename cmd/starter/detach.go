package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"starter/internal/detach"
	"starter/internal/diag"
	"starter/worker"
)

const hostVerb = "host-detached"

// detachedStart is what the background process tells the command that started it.
type detachedStart struct {
	Run      string `json:"run"`
	Link     string `json:"link"`
	Error    string `json:"error"`
	BadInput bool   `json:"bad_input"`
}

// startDetached hands the request to a background copy of this program, and returns once the run
// has its estate. The request may hold secrets, so it goes by pipe.
func (e *execution) startDetached(site worker.Site) error {
	request, err := json.Marshal(e.request)
	if err != nil {
		return err
	}
	child, err := detach.Command(hostVerb)
	if err != nil {
		return err
	}
	child.Stdin = bytes.NewReader(request)
	answer, err := child.StdoutPipe()
	if err != nil {
		return err
	}
	if err := child.Start(); err != nil {
		return err
	}
	var start detachedStart
	switch err := json.NewDecoder(answer).Decode(&start); {
	case err != nil:
		return fmt.Errorf("the background process ended before the run began: %w", errors.Join(err, child.Wait()))
	case start.BadInput:
		return diag.Problem{Cause: start.Error}
	case start.Error != "":
		return errors.New(start.Error)
	}
	fmt.Fprintf(os.Stderr, "Web UI: %s\nThe run goes on in the background. Follow it with `starter logs -f %s`.\n", start.Link, start.Run)
	if e.format == formatHuman {
		_, err := fmt.Println(start.Run)
		return err
	}
	run, err := site.Ledger.Load(start.Run)
	if err != nil {
		return err
	}
	return e.printOutcome(site, run, false)
}

func newHostCommand(*globals) *cobra.Command {
	return &cobra.Command{Use: hostVerb, Hidden: true, RunE: func(command *cobra.Command, _ []string) error {
		tell := func(start detachedStart) { _ = json.NewEncoder(os.Stdout).Encode(start) }
		var request worker.Request
		site, err := worker.OpenSite()
		if err == nil {
			err = json.NewDecoder(os.Stdin).Decode(&request)
		}
		var prepared *worker.Prepared
		if err == nil {
			prepared, err = site.Prepare(request)
		}
		if err == nil {
			_, err = host(command.Context(), site, prepared, nil, func(hosted *worker.Hosted, link string) error {
				tell(detachedStart{Run: hosted.Header.ID, Link: link})
				return nil
			})
		}
		if err != nil {
			tell(detachedStart{Error: err.Error(), BadInput: diag.Is(err)})
		}
		return err
	}}
}
