package project

import (
	"cmp"
	"os"
	"path/filepath"

	"starter/internal/diag"
)

const (
	// Variable names the project, wherever the user is.
	Variable    = "BOLT_PROJECT"
	projectFile = "bolt-project.yaml"
	oldFile     = "bolt.yaml"
	boltDir     = "Boltdir"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// existing returns path if there is something there, and else "".
func existing(path string) string {
	if !exists(path) {
		return ""
	}
	return path
}

// absolute resolves path from a folder, or from the home folder after ~. "" stays as it is.
func absolute(from, path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || len(path) > 1 && path[:2] == "~/") {
		return filepath.Join(home, path[1:])
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(from, path)
}

// locate returns the Bolt project that the spec names, or else the one at or above start, or else "".
func (s Spec) locate(start string) (string, error) {
	if s.Settled && s.Project != "" {
		return s.Project, nil
	}
	if named := os.Getenv(Variable); named != "" && !s.Settled {
		return withBoltDir(absolute(s.Folder, named))
	}
	var dir string
	var err error
	switch {
	case s.Project != "":
		dir, err = withBoltDir(absolute(s.Folder, s.Project))
	case s.Config != "":
		dir = filepath.Dir(s.Config)
	default:
		dir = search(start)
	}
	if isOpenToAll(dir) {
		return "", diag.Problem{
			Cause:  "any user may write to the project folder " + dir + ", and so choose what runs on your hosts",
			Remedy: "run chmod o-w on it, or name it in $" + Variable + " if you trust them",
		}
	}
	return dir, err
}

func isOpenToAll(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.Mode()&0o002 != 0
}

func withBoltDir(dir string) (string, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", diag.Problem{Cause: "there is no project folder " + dir}
	}
	return cmp.Or(existing(filepath.Join(dir, boltDir)), dir), nil
}

func search(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		switch inner := filepath.Join(dir, boltDir); {
		case exists(inner) && isOpenToAll(dir):
			return dir // anybody may have made that Boltdir
		case exists(inner):
			return inner
		case exists(filepath.Join(dir, projectFile)) || exists(filepath.Join(dir, oldFile)):
			return dir
		case dir == filepath.Dir(dir):
			return ""
		}
	}
}
