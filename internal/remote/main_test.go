package remote_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"starter/internal/remote"
)

// TestMain keeps the tests away from the keys and configuration of whoever runs them.
func TestMain(m *testing.M) {
	if journal := os.Getenv("REMOTE_TEST_JOURNAL"); journal != "" {
		// This process is one that a test is going to kill.
		host := remote.NewPool(remote.Options{LocalJournal: journal}).Host(remote.Endpoint{Local: true})
		fmt.Println(host.Run(context.Background(), remote.Job{Run: "run1", Key: "local", Script: os.Args[1]}))
		return
	}
	if err := errors.Join(os.Setenv("HOME", "/nonexistent"), os.Unsetenv("SSH_AUTH_SOCK")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}
