// Package pathname reads the local paths that users write in plans, inventories and settings.
package pathname

import (
	"os"
	"path/filepath"
	"strings"
)

// Resolve makes a path that a user wrote absolute: from the home folder after ~, and else from
// the folder from. If the home folder is needed and unknown, it returns path as it is with the error.
func Resolve(from, path string) (string, error) {
	switch {
	case path == "~" || strings.HasPrefix(path, "~/"):
		home, err := os.UserHomeDir()
		if err != nil {
			return path, err
		}
		return filepath.Join(home, path[1:]), nil
	case filepath.IsAbs(path):
		return filepath.Clean(path), nil
	}
	return filepath.Join(from, path), nil
}

// Exists reports whether there is a file or folder at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Existing returns path if there is something there, and else "".
func Existing(path string) string {
	if !Exists(path) {
		return ""
	}
	return path
}
