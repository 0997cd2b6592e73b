package main

import (
	"bytes"
	"context"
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

// errDetached stops a command from following a run that a worker has.
var errDetached = errors.New("detached")

// startDetached returns once the run has its estate, and goes on without this process.
func (e *execution) startDetached(ctx context.Context, site worker.Site, prepared *worker.Prepared) error {
	if !prepared.Delegated() {
		return e.startInBackground(site)
	}
	_, err := host(ctx, site, prepared, nil, func(_ *worker.Hosted, link string) error {
		printLink(link)
		return errDetached
	})
	if !errors.Is(err, errDetached) {
		return err
	}
	return e.printDetached(site, prepared.Header.ID)
}

// startInBackground hands the request to a copy of this program. It may hold secrets, so it goes by pipe.
func (e *execution) startInBackground(site worker.Site) error {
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
	printLink(start.Link)
	return e.printDetached(site, start.Run)
}

func (g *globals) printDetached(site worker.Site, id string) error {
	fmt.Fprintf(os.Stderr, "The run goes on in the background. Follow it with `starter logs -f %s`.\n", id)
	if g.format == formatHuman {
		_, err := fmt.Println(id)
		return err
	}
	run, err := site.Ledger.Load(id)
	if err != nil {
		return err
	}
	return g.printOutcome(site, run, false)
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
