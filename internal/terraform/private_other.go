//go:build !linux

package terraform

import "os"

// privateFile makes a file that only this user can read. Terraform opens its files by name,
// and only Linux gives a name to a file in memory.
func privateFile() (path string, remove func(), err error) {
	file, err := os.CreateTemp("", "starter-terraform-")
	if err != nil {
		return "", nil, err
	}
	return file.Name(), func() { _ = os.Remove(file.Name()) }, file.Close()
}
