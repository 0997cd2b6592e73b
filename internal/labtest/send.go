package labtest

import (
	"io"
	"os/exec"
	"path/filepath"

	"starter/internal/shell"
)

// Send writes an executable file on a machine, making its folders.
func (l *Lab) Send(machine string, content io.Reader, destination string) {
	l.t.Helper()
	command := exec.Command("ssh", "-F", filepath.Join(l.Folder, "ssh_config"), "-o", "BatchMode=yes", machine,
		"sudo install -D /dev/stdin "+shell.Quote(destination))
	command.Stdin = content
	l.output(command)
}
