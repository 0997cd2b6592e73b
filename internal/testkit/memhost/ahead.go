package memhost

import (
	"context"

	"starter/internal/host"
)

func (c *client) Has(ctx context.Context, runAs string, files []host.File) ([]bool, error) {
	inPlace := make([]bool, len(files))
	for i, f := range files {
		f.Compare = host.Comparison{Only: true}
		changed, err := c.Upload(ctx, runAs, f.Source, f.Placement)
		inPlace[i] = err == nil && !changed
	}
	return inPlace, nil
}

func (c *client) ExecEach(ctx context.Context, runAs string, scripts []string, untilFailure bool, ended func(index, exitCode int)) error {
	for i, script := range scripts {
		exitCode, err := c.Exec(ctx, runAs, script, nil)
		if err != nil {
			return err
		}
		if ended(i, exitCode); untilFailure && exitCode != 0 {
			break
		}
	}
	return nil
}
