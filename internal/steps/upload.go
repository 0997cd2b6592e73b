package steps

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"starter/internal/base/memo"
	"starter/internal/base/shell"
	"starter/internal/host"
	"starter/internal/plan"
	"starter/internal/steps/kind"
)

var _ = define(plan.OnHosts("upload", plan.HostKeys), func(*Project) kind.Action { return &Upload{} })

// Upload sends a local file or tree to hosts.
type Upload struct {
	Source plan.Field[string]
	Placement
	// AsMove puts a tree inside a destination that is a folder, as mv would, in place of merging the two.
	AsMove bool
}

func (u *Upload) Read(r *plan.Reader) {
	u.Source, u.Placement = r.Path("upload", r.AsPath().Required(), plan.AFileOrFolder), readPlacement(r, true)
}

func (*Upload) SendsFiles() bool { return true }

func (u *Upload) Work(s kind.Step) (kind.Work, error) {
	var sources memo.Once[string, *host.Tree]
	return kind.Work{OnHosts: func(site *kind.Site) (kind.Task, error) {
		k := &keys{scope: site.Scope}
		placement, path := u.eval(k), get(k, u.Source)
		if k.err != nil {
			return kind.Task{}, k.err
		}
		if s.Ahead && !isSmallFile(path) {
			return kind.Task{}, kind.ErrNotYet
		}
		source, err := sources.Do(path, func() (*host.Tree, error) { return host.LocalPath(path) })
		if err != nil {
			return kind.Task{}, err
		}
		digest := source.Digest()
		task := transfer([]string{digest}, placement, func(ctx context.Context, a *kind.Attempt, placed host.Placement) (changed bool, err error) {
			if u.AsMove {
				if placed.Destination, err = moveDestination(ctx, a, path, placement.Destination); err != nil {
					return false, err
				}
			}
			return a.Host.Upload(ctx, a.User, source, placed)
		})
		task.SendsFile, task.Places = true, &host.File{Source: source, Placement: placement}
		return task, checkUnedited(s, path, digest)
	}}, nil
}

func isSmallFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() <= kind.MaxDiffSize
}

// moveDestination returns where mv would put the source of an upload. For a file, that is the usual place.
func moveDestination(ctx context.Context, a *kind.Attempt, source, destination string) (string, error) {
	if info, err := os.Stat(source); err != nil || !info.IsDir() {
		return destination, err
	}
	word := shell.Quote(destination)
	if rest, inHome := strings.CutPrefix(destination+"/", "~/"); inHome {
		word = `"$HOME"/` + shell.Quote(rest)
	}
	exitCode, err := a.Host.Exec(ctx, a.User, "test -d "+word, nil)
	if exitCode == 0 {
		destination = path.Join(destination, filepath.Base(source))
	}
	return destination, err
}
