package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"starter/internal/base/diag"
	"starter/internal/base/home"
	"starter/internal/base/link"
	"starter/internal/run/console"
	"starter/internal/run/installation"
	"starter/internal/server"
	"starter/internal/server/temporalui"
	"starter/internal/view/web"
)

type uiOptions struct {
	*globals
	onlyLink bool
	port     uint16
	// page is the path to open.
	page string
}

func newUICommand(g *globals) *cobra.Command {
	options := uiOptions{globals: g, page: "/"}
	command := &cobra.Command{
		Use:   "ui [RUN]",
		Short: "Watch and act on runs in a browser",
		Long: `Open the web UI in a browser, on RUN or else on the list of runs.

This signs the browser in until the server next stops, so the links that other
commands print work too. With a cluster or a shared store, this command serves
the pages itself until it is interrupted.`,
		RunE: withInstallation(func(command *cobra.Command, inst installation.Installation, args []string) error {
			if len(args) > 0 {
				_, run, err := g.pickRun(args)
				if err != nil {
					return err
				}
				options.page = link.Run(run.ID)
			}
			switch {
			case inst.IsShared():
				return options.serve(command.Context(), inst)
			case options.port != 0:
				return diag.Problem{Cause: "--port is for a cluster or a shared store, and the embedded server has a port of its own", Remedy: "`starter server status` shows it"}
			}
			return options.openDaemon(command.Context(), inst.Home)
		}),
	}
	command.Flags().BoolVar(&options.onlyLink, "print", false, "open nothing, and print a link that signs a browser in (keep it secret)")
	command.Flags().Uint16Var(&options.port, "port", 0, "with a cluster or a shared store, listen on this `PORT` of 127.0.0.1")
	return command
}

func (o uiOptions) openDaemon(ctx context.Context, dir home.Dir) error {
	endpoint, err := server.Start(ctx, dir)
	if err != nil {
		return err
	}
	if err := web.Lend(ctx, endpoint.PageURL(""), endpoint.Token, os.Environ()); err != nil {
		return diag.Problem{Cause: "the server does not serve this release's pages: " + err.Error(), Remedy: "`starter server stop` ends it, and the next command starts another"}
	}
	return o.open(dir, endpoint)
}

// serve serves the pages from this process, with the user's own store, key and access to Temporal.
func (o uiOptions) serve(ctx context.Context, inst installation.Installation) error {
	if _, err := inst.Key(); err != nil {
		return err
	}
	temporal, err := inst.Connect(ctx)
	if err != nil {
		return err
	}
	defer temporal.Close()
	site := console.Site(inst, temporal.Client, os.Environ())
	site.Control.Lend(os.Environ())
	site.Token, site.Namespace = rand.Text(), temporal.Namespace
	if site.Temporal, err = temporalui.Handler(temporal.Calls(), temporal.Namespace); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", server.Port(o.port).Address())
	if err != nil {
		return diag.Problem{Cause: "cannot serve the pages: " + err.Error(), Remedy: "choose another --port"}
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	pages := site.Server()
	defer pages.Close()
	go func() { _ = pages.Serve(listener) }()
	endpoint := server.Endpoint{Ports: server.Ports{UI: server.Port(listener.Addr().(*net.TCPAddr).Port)}, Token: site.Token}
	note("Serving the web UI until Ctrl-C.")
	if err := o.open(inst.Home, endpoint); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

// open prints the page's link, having opened it unless only the link is wanted.
func (o uiOptions) open(dir home.Dir, endpoint server.Endpoint) error {
	address := endpoint.PageURL(o.page)
	if o.onlyLink {
		address = endpoint.SignInURL(address)
	} else {
		file, err := endpoint.SignInFile(dir, address)
		if err != nil {
			return err
		}
		note("Opening a browser. If it shows nothing, `starter ui --print` gives a link to paste.")
		browser.Stdout = browser.Stderr
		if err := browser.OpenURL(file); err != nil {
			return fmt.Errorf("open a browser: %w", err)
		}
	}
	return o.print(map[string]string{"url": address}, address+"\n")
}
