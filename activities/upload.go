package activities

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"starter/internal/engine"
	"starter/internal/expr"
	"starter/internal/memo"
	"starter/internal/plan"
	"starter/internal/remote"
	"starter/internal/shell"
)

func upload(s *engine.Step, action *plan.Upload) (engine.Outcome, error) {
	var sources memo.Once[string, remote.Source]
	return place(s, action.Placement, func(scope expr.Scope) (remote.Source, error) {
		path, err := action.Source.Eval(scope)
		if err != nil {
			return nil, err
		}
		return sources.Do(path, func() (remote.Source, error) { return remote.LocalPath(path) })
	})
}

func template(s *engine.Step, action *plan.Template) (engine.Outcome, error) {
	var sources memo.Once[string, []byte]
	return place(s, action.Placement, func(scope expr.Scope) (remote.Source, error) {
		path, err := action.Source.Eval(scope)
		if err != nil {
			return nil, err
		}
		source, err := sources.Do(path, func() ([]byte, error) { return os.ReadFile(path) })
		if err != nil {
			return nil, err
		}
		text, err := expr.Render(path, source, scope)
		return remote.Bytes(text), err
	})
}

func content(s *engine.Step, action *plan.Content) (engine.Outcome, error) {
	return place(s, action.Placement, func(scope expr.Scope) (remote.Source, error) {
		text, err := action.Text.Eval(scope)
		return remote.Bytes([]byte(text)), err
	})
}

// place puts on each host what sourceFor gives for it.
func place(s *engine.Step, where plan.Placement, sourceFor func(expr.Scope) (remote.Source, error)) (engine.Outcome, error) {
	return s.OnHosts(func(site *engine.Site) (engine.Task, error) {
		k := &keys{scope: site.Scope}
		placement := readPlacement(k, where)
		if k.err != nil {
			return engine.Task{}, k.err
		}
		source, err := sourceFor(site.Scope)
		if err != nil {
			return engine.Task{}, err
		}
		given := placement.Destination
		digest, err := source.Digest()
		return engine.Task{
			Input:      []string{digest, describePlacement(placement)},
			Repeatable: true,
			Do: func(a *engine.Attempt) (engine.Report, error) {
				ctx, cancel := a.Bounded()
				defer cancel()
				if where.AsMove {
					if placement.Destination, err = moveDestination(ctx, a, s.Action.(*plan.Upload), given); err != nil {
						return engine.Report{}, err
					}
				}
				changed, err := a.Host.Upload(ctx, a.User(), source, placement)
				return engine.Report{OK: true, Changed: changed}, err
			},
		}, err
	})
}

// moveDestination returns where mv would put the source of an upload. For a file, that is the usual place.
func moveDestination(ctx context.Context, a *engine.Attempt, action *plan.Upload, destination string) (string, error) {
	source, err := action.Source.Eval(a.Scope)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(source); err != nil || !info.IsDir() {
		return destination, err
	}
	word := shell.Quote(destination)
	if rest, inHome := strings.CutPrefix(destination+"/", "~/"); inHome {
		word = `"$HOME"/` + shell.Quote(rest)
	}
	exitCode, err := a.Host.Exec(ctx, a.User(), "test -d "+word, nil)
	if exitCode == 0 {
		destination = path.Join(destination, filepath.Base(source))
	}
	return destination, err
}

func readPlacement(k *keys, where plan.Placement) remote.Placement {
	return remote.Placement{
		Destination: read(k, where.Destination), Owner: read(k, where.Owner), Mode: read(k, where.Mode), Purge: read(k, where.Purge),
	}
}

// describePlacement is spelled out, so that fingerprints in stored runs outlast changes to the type.
func describePlacement(p remote.Placement) string {
	return fmt.Sprintf("%q %q %d %t", p.Destination, p.Owner, p.Mode, p.Purge)
}
