// Package daemontest lets tests use the real embedded server without building the starter binary.
package daemontest

import (
	"context"
	"fmt"
	"os"
	"testing"

	"starter/internal/home"
	"starter/internal/server"
	"starter/internal/server/daemon"
)

// Main runs the tests, or the daemon when server.Connect has started the test binary as one.
// Every package whose tests call server.Connect needs it as its TestMain.
func Main(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "server" {
		os.Exit(m.Run())
	}
	if _, err := os.Stat(os.Getenv(home.Variable)); err != nil {
		os.Exit(1) // its test has ended since it was started
	}
	dir, err := home.Open()
	if err == nil {
		err = daemon.Run(context.Background(), dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Home returns a new state folder, whose daemon is stopped when the test ends. Its name has the
// characters that a URI or a shell would misread.
func Home(t testing.TB) home.Dir {
	t.Helper()
	dir, err := home.At(t.TempDir() + "/it's 100%41 #1?")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _, err := server.Stop(context.Background(), dir); err != nil {
			t.Error(err)
		}
	})
	return dir
}

// Connect returns a connection to dir's daemon, which is closed when the test ends.
func Connect(t testing.TB, dir home.Dir) *server.Connection {
	t.Helper()
	connection, err := server.Connect(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(connection.Close)
	return connection
}
