package steps

import (
	"context"
	"regexp"
	"strings"

	"starter/internal/base/memo"
	"starter/internal/base/value"
	"starter/internal/host"
	"starter/internal/plan"
	"starter/internal/steps/fetch"
	"starter/internal/steps/kind"
)

var _ = define(plan.OnHosts("fetch", plan.HostKeys), func(*Project) kind.Action { return &Fetch{} })

// Fetch sends hosts a file whose checksum is known, or one file out of it. The worker downloads it
// once, so that hosts need no route to the source. The checksum stands for the content, so a resume
// or a dry run downloads nothing to compare it.
type Fetch struct {
	// Source is a URL or a local file.
	Source, SHA256, Extract plan.Field[string]
	Placement
}

var (
	hexSHA256 = regexp.MustCompile(`^[0-9a-fA-F]{64}$`)
	asSHA256  = plan.Parsed("a SHA-256 checksum, as 64 hex digits", plan.TextKinds, func(text string) (string, bool) {
		return strings.ToLower(text), hexSHA256.MatchString(text)
	})
)

func (f *Fetch) Read(r *plan.Reader) {
	if fetch.IsURL(r.Node("fetch").Text()) {
		f.Source = plan.Key(r, "fetch", asURL.Required())
	} else {
		f.Source = r.Path("fetch", plan.Refined(plan.AsName, func(text string) (string, error) {
			if fetch.IsURL(text) {
				return asURL.Apply(value.String(text))
			}
			return r.Resolve(text)
		}).Required(), plan.AFile)
	}
	f.SHA256, f.Extract, f.Placement = plan.Key(r, "sha256", asSHA256.Required()), plan.Key(r, "extract", plan.AsName), readPlacement(r, false)
}

func (f *Fetch) Work(s kind.Step) (kind.Work, error) {
	var sources memo.Retrying[fetch.Request, *host.Tree] // so that `retry` downloads again
	return kind.Work{OnHosts: func(site *kind.Site) (kind.Task, error) {
		k := &keys{scope: site.Scope}
		request, placement := fetch.Request{Source: get(k, f.Source), SHA256: get(k, f.SHA256), Member: get(k, f.Extract)}, f.eval(k)
		return transfer([]string{request.SHA256, request.Member}, placement, func(ctx context.Context, a *kind.Attempt, placed host.Placement) (bool, error) {
			source, err := sources.Do(request, func() (*host.Tree, error) {
				path, err := request.Into(ctx, s.Home.Path("downloads"))
				if err != nil {
					return nil, err
				}
				return host.LocalPath(path)
			})
			if err != nil {
				return false, err
			}
			return a.Host.Upload(ctx, a.User, source, placed)
		}), k.err
	}}, nil
}
