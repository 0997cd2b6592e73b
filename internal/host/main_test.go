package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"testing"

	"starter/internal/host"
	"starter/internal/host/pool"
)

// TestMain keeps the tests away from the keys and configuration of whoever runs them.
func TestMain(m *testing.M) {
	if journal := os.Getenv("HOST_TEST_JOURNAL"); journal != "" {
		// This process is one that a test is going to kill.
		local := pool.New(host.Options{LocalJournal: journal}).Host(host.Endpoint{Transport: host.Local})
		fmt.Println(local.Run(context.Background(), host.Job{Run: "run1", Key: "local", Script: os.Args[1]}))
		return
	}
	if encoded := os.Getenv("HOST_TEST_ENDPOINT"); encoded != "" {
		// This process is one that a test is going to suspend.
		var endpoint host.Endpoint
		err := json.Unmarshal([]byte(encoded), &endpoint)
		if err == nil {
			_, err = pool.New(host.Options{}).Host(endpoint).Connect(context.Background(), "")
		}
		fmt.Println(err)
		return
	}
	notices, err := os.MkdirTemp("", "notices")
	if err := errors.Join(err, os.Setenv("HOME", "/nonexistent"), os.Unsetenv("SSH_AUTH_SOCK"), os.Setenv("STARTER_NOTICES", notices)); err != nil {
		panic(err)
	}
	defer os.RemoveAll(notices)
	m.Run()
}
