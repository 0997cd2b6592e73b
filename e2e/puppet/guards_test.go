package puppet

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestGuardsStopTheRunBeforeAnyHostIsTouched(t *testing.T) {
	for message, machines := range map[string]string{
		"exactly one master, not 2":  `{"master": ["a", "b"]}`,
		"exactly one master, not 0":  `{"master": []}`,
		"at least one compiler":      `{"compilers": []}`,
		"in only one of the groups":  `{"standby": ["master"]}`,
		"one standby at most, not 2": `{"standby": ["a", "b"]}`,
	} {
		t.Run(message, func(t *testing.T) {
			e := newEstate(t)
			outcome := e.Run("run", "puppet", "machines="+machines)
			e.openLab(t)
			outcome.Exits(1, message)

			// A machine's sshd creates its log at the first connection.
			logOf := func(name string) error {
				_, err := os.Stat(filepath.Join(e.lab.Folder, "machines", name, "disk/var/log/sshd.log"))
				return err
			}
			for name := range e.lab.Machines() {
				if err := logOf(name); !errors.Is(err, fs.ErrNotExist) {
					t.Errorf("%s was contacted: %v", name, err)
				}
			}
			e.lab.Run("balancer", "true")
			if err := logOf("balancer"); err != nil {
				t.Errorf("a login leaves no log, so the check above proves nothing: %v", err)
			}
		})
	}
}

func TestLabPlan(t *testing.T) {
	e := newEstate(t)
	type outputs struct {
		Machines map[string]struct{ ID, URI string }
	}
	t.Cleanup(func() { e.Run("run", "lab/destroy.yaml", "--auto-approve").Exits(0) })

	before := resultOf[outputs](t, e.Run("run", "lab", "--format", "json").Exits(0, "ssh -F")).Machines
	after := resultOf[outputs](t, e.Run("run", "lab", `replace=["host-2"]`, "--format", "json").Exits(0)).Machines
	if before["host-1"] != after["host-1"] || before["host-2"].ID == after["host-2"].ID {
		t.Errorf("replacing host-2 turned %v into %v", before, after)
	}
}
