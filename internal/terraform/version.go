package terraform

import (
	"context"
	"os"

	"github.com/hashicorp/terraform-exec/tfexec"
)

// Installed returns the program that would run a folder with no preference, and its version.
func Installed(ctx context.Context) (path, version string, err error) {
	if path, err = findBinary(&module{dir: "."}); err != nil {
		return "", "", err
	}
	tf, err := tfexec.NewTerraform(".", path)
	if err != nil {
		return path, "", err
	}
	if err := tf.SetEnv(map[string]string{"CHECKPOINT_DISABLE": "1", "PATH": os.Getenv("PATH"), "HOME": os.Getenv("HOME")}); err != nil {
		return path, "", err
	}
	found, _, err := tf.Version(ctx, true)
	if err != nil {
		return path, "", err
	}
	return path, found.String(), nil
}
