// Package worker hosts runs: it registers the workflow and the activities, and ties one
// execution's ledger, connections and Temporal worker together.
package worker

import (
	"context"

	"starter/internal/home"
	"starter/internal/ledger"
	"starter/internal/owner"
	"starter/internal/secret"
	"starter/internal/server"
	"starter/internal/store"
)

// Site is where runs are kept.
type Site struct {
	Home   home.Dir
	Ledger ledger.Ledger
}

// OpenSite opens the user's state folder.
func OpenSite() (Site, error) {
	dir, err := home.Open()
	return Site{Home: dir, Ledger: ledger.Ledger{Store: store.Folder(dir.Path("store"))}}, err
}

// Connect returns a client of the site's Temporal server.
func (s Site) Connect(ctx context.Context) (*server.Connection, error) {
	return server.Connect(ctx, s.Home)
}

// Key returns the key that seals the site's secrets.
func (s Site) Key() (*secret.Key, error) { return secret.EnsureKey(s.Home.Path("key")) }

// Alive reports whether a live worker owns the run.
func (s Site) Alive(run string) bool { return owner.Alive(s.Home, run) }
