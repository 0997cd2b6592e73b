package terraform

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"starter/internal/base/diag"
	"starter/internal/base/home"
	"starter/internal/base/pathname"
	"starter/internal/base/shell"
)

// This file looks after a state that its backend has refused.

const unsavedFile = "errored.tfstate"

// Unsaved returns the file in which Terraform leaves a state that its backend has refused.
func (s Source) Unsaved() string { return filepath.Join(s.Dir, unsavedFile) }

// rescueFile is where that state is kept if Terraform could not write it either. It is in the state
// folder, but outside any run, so that neither a new run nor prune loses it.
func (s *session) rescueFile() (string, error) {
	dir, err := home.Open()
	return dir.Path("unsaved-terraform", s.key()[:16]+".tfstate"), err
}

// rescue keeps the only copy of a state. A full disk is the likely cause, so it tries until there is
// room, even after an interrupt. The file is not sealed, since Terraform has to read it.
func (s *session) rescue(state []byte) {
	for tries := 0; ; tries++ {
		path, err := s.rescueFile()
		if err == nil {
			err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), renameio.WriteFile(path, state, 0o600, renameio.WithTempDir(filepath.Dir(path))))
		}
		if err == nil {
			return
		}
		if tries == 0 {
			s.say(fmt.Sprintf("Process %d has the only copy of the state, and waits until it can write it: %v", os.Getpid(), err))
		}
		time.Sleep(time.Second)
	}
}

// checkRoomForUnsaved refuses an apply where Terraform could not create its file. If the backend
// then refused the state, Terraform would discard it without even printing it.
func (s *session) checkRoomForUnsaved() error {
	if s.localBackend() {
		return nil
	}
	dir := s.dir
	// In a snapshot the file is a link into the project's own folder.
	if original, err := os.Readlink(filepath.Join(dir, unsavedFile)); err == nil {
		dir = filepath.Dir(resolve(dir, original))
	}
	if err := unix.Access(dir, unix.W_OK); err != nil {
		return diag.Problem{
			Cause:  fmt.Sprintf("cannot write in %s (%v), so Terraform would lose the new state if its backend refused it", dir, err),
			Remedy: "make that folder writable, or apply from a copy of it",
		}
	}
	return nil
}

// checkUnsaved stops work while there is a state that the backend did not take.
// A plan would not know of the resources in it, and a second failure would overwrite it.
func (s *session) checkUnsaved() error {
	push := filepath.Base(s.binary) + " state push "
	if s.workspace != defaultWorkspace {
		push = workspaceVariable + "=" + shell.Quote(s.workspace) + " " + push
	}
	// Where there are both, Terraform's own file is the one that it could not finish.
	if path, err := s.rescueFile(); err != nil {
		return err
	} else if pathname.Exists(path) {
		return diag.Problem{
			Cause:  path + " holds the only copy of a state that Terraform could save neither to its backend nor in " + s.dir,
			Remedy: fmt.Sprintf("in that folder, run `%s%s`, remove that file and any %s, and resume", push, shell.Quote(path), unsavedFile),
		}
	}
	if path := followLinks(filepath.Join(s.dir, unsavedFile)); pathname.Exists(path) {
		return diag.Problem{
			Cause:  path + " holds a state that Terraform could not save to its backend",
			Remedy: fmt.Sprintf("in that folder, run `%s%s`, remove the file, and resume", push, unsavedFile),
		}
	}
	return nil
}
