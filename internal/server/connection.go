// Package server starts, finds and connects to the embedded Temporal server of a state folder.
package server

import (
	"context"
	"errors"

	"go.temporal.io/sdk/client"

	"starter/internal/home"
)

// Connection is a Temporal client that keeps its server alive.
type Connection struct {
	client.Client
	Namespace string
}

// Connect returns a connection to the server of dir, starting the server if need be.
func Connect(context.Context, home.Dir) (*Connection, error) {
	return nil, errors.ErrUnsupported
}

// RunURL is the address of a workflow run in the web UI. It holds no secret.
func (c *Connection) RunURL(workflowID, runID string) string { return "" }
