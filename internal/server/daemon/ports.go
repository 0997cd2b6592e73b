package daemon

import (
	"fmt"
	"math/rand/v2"
	"net"

	"starter/internal/server"
)

// Ports come from below the range that Linux and macOS give to outgoing connections, any of which
// could otherwise take a port while the daemon is down.
const (
	firstPort = 20000
	lastPort  = 32767
	portTries = 100
)

// choosePorts keeps each remembered port that is still free and replaces the others.
func choosePorts(remembered server.Ports) (server.Ports, error) {
	ports := remembered
	for _, port := range []*server.Port{&ports.Frontend, &ports.History, &ports.Matching, &ports.Worker, &ports.UI} {
		// Holding each until all are chosen keeps them distinct.
		held, err := reserve(port)
		if err != nil {
			return server.Ports{}, fmt.Errorf("find a free port on %s: %w", server.Host, err)
		}
		defer func() { _ = held.Close() }()
	}
	return ports, nil
}

func reserve(port *server.Port) (listener net.Listener, err error) {
	for range portTries {
		if *port != 0 {
			if listener, err = net.Listen("tcp", port.Address()); err == nil {
				return listener, nil
			}
		}
		*port = firstPort + rand.N[server.Port](lastPort-firstPort+1)
	}
	return nil, err
}
