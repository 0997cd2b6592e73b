package inventory

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"starter/internal/diag"
	"starter/internal/value"
	"starter/internal/yamlfile"
)

// A plugin gives the value that a `_plugin` reference stands for.
type plugin struct {
	required, optional []string
	// resolve gets options that hold no references. It is nil for a plugin of Bolt's that we lack.
	resolve func(ctx context.Context, r *resolver, options *node) (*node, error)
}

func plugins() map[string]plugin {
	return map[string]plugin{
		"env_var": {[]string{"var"}, []string{"default", "optional", "json"}, resolveEnvVar},
		"yaml":    {[]string{"filepath"}, nil, resolveYAML},
		terraformPlugin: {
			[]string{"dir", "resource_type"},
			append(targetKeys(), "target_mapping", "state", "statefile", "backend", "backend_config", "workspace", "identity"),
			resolveTerraform,
		},
		"prompt": {}, "task": {}, "pkcs7": {}, "vault": {}, "puppetdb": {},
	}
}

// checkReference checks the options' names, if n is a reference to a plugin that we have.
func checkReference(n *node, problems *diag.Problems) {
	name := n.get("_plugin").str()
	p := plugins()[name]
	if p.resolve == nil {
		return
	}
	known := slices.Concat(p.required, p.optional)
	for _, f := range n.fields {
		if f.key != "_plugin" && f.key != "_cache" && !slices.Contains(known, f.key) {
			problems.Add(f.pos, fmt.Sprintf("the %s plugin has no option %q", name, f.key), diag.Suggest(f.key, known))
		}
	}
	for _, key := range p.required {
		if given := n.get(key); given.str() == "" && !given.isReference() {
			problems.Add(n.pos, fmt.Sprintf("the %s plugin needs %s, a string", name, key), "")
		}
	}
}

// maxReferenceDepth stops files that include each other.
const maxReferenceDepth = 32

// A resolver replaces references, each once. It is not safe for concurrent use.
type resolver struct {
	dir     string
	find    Finder // nil where Terraform may not be consulted
	results map[*node]*node
	depth   int
	secrets []string // sensitive values that lookups gave to vars, facts or config
}

func newResolver(dir string, find Finder) *resolver {
	return &resolver{dir: dir, find: find, results: map[*node]*node{}}
}

// top resolves n itself, and leaves the references inside the result for when they are needed.
func (r *resolver) top(ctx context.Context, n *node) (*node, error) {
	if !n.isReference() {
		return n, nil
	}
	if result, done := r.results[n]; done {
		return result, nil
	}
	result, err := r.nested(n, func() (*node, error) {
		name := n.get("_plugin").str()
		p, known := plugins()[name]
		if p.resolve == nil {
			return nil, unknownPlugin(name, known)
		}
		options, err := r.options(ctx, n)
		if err != nil {
			return nil, err
		}
		result, err := p.resolve(ctx, r, options)
		if err != nil {
			return nil, err
		}
		return r.top(ctx, result)
	})
	if err == nil {
		r.results[n] = result
	}
	return result, err
}

func (r *resolver) nested(reference *node, resolve func() (*node, error)) (*node, error) {
	if r.depth == maxReferenceDepth {
		return nil, diag.Problem{Pos: reference.pos, Cause: fmt.Sprintf("references nest more than %d deep", maxReferenceDepth), Remedy: "does a file include itself?"}
	}
	r.depth++
	defer func() { r.depth-- }()
	result, err := resolve()
	return result, at(reference.pos, err)
}

func unknownPlugin(name string, isBolts bool) error {
	problem := diag.Problem{Cause: fmt.Sprintf("the plugin %q is not supported", name), Remedy: "the plugins that work are env_var, terraform and yaml"}
	if nearest := diag.Nearest(name, slices.Collect(maps.Keys(plugins()))); nearest != "" && !isBolts {
		problem.Remedy = fmt.Sprintf("did you mean %q?", nearest)
	}
	return problem
}

func (r *resolver) options(ctx context.Context, reference *node) (*node, error) {
	options, err := r.inside(ctx, reference)
	if err != nil {
		return nil, err
	}
	var problems diag.Problems
	checkReference(options, &problems)
	return options, problems.Err()
}

// deep resolves every reference in n.
func (r *resolver) deep(ctx context.Context, n *node) (*node, error) {
	if !n.hasReference() {
		return n, nil
	}
	if !n.isReference() {
		return r.inside(ctx, n)
	}
	return r.nested(n, func() (*node, error) {
		result, err := r.top(ctx, n)
		if err != nil {
			return nil, err
		}
		return r.deep(ctx, result)
	})
}

func (r *resolver) inside(ctx context.Context, n *node) (resolved *node, err error) {
	resolved = &node{pos: n.pos, kind: n.kind, items: slices.Clone(n.items), fields: slices.Clone(n.fields)}
	for i := 0; i < len(n.items) && err == nil; i++ {
		resolved.items[i], err = r.deep(ctx, n.items[i])
	}
	for i := 0; i < len(n.fields) && err == nil; i++ {
		resolved.fields[i].value, err = r.deep(ctx, n.fields[i].value)
	}
	return resolved, err
}

// flat resolves an item of targets or groups into the items that it stands for.
// A terraform reference is left as it is, since a Fleet runs those only when they are needed.
func (r *resolver) flat(ctx context.Context, n *node) ([]*node, error) {
	if !n.isReference() || isLookup(n) {
		return []*node{n}, nil
	}
	var all []*node
	_, err := r.nested(n, func() (*node, error) {
		result, err := r.top(ctx, n)
		if err != nil {
			return nil, err
		}
		for _, item := range result.flat() {
			items, err := r.flat(ctx, item)
			if err != nil {
				return nil, err
			}
			all = append(all, items...)
		}
		return nil, nil
	})
	return all, err
}

// path makes a path from the inventory absolute.
func (r *resolver) path(path string) (string, error) {
	if path == "~" || strings.HasPrefix(path, "~/") {
		home, err := os.UserHomeDir()
		return filepath.Join(home, path[1:]), err
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path), nil
	}
	return filepath.Join(r.dir, path), nil
}

func resolveEnvVar(_ context.Context, _ *resolver, options *node) (*node, error) {
	name := options.get("var").text
	text, set := os.LookupEnv(name)
	switch {
	case !set && (options.get("default") != nil || options.get("optional").value().Bool()):
		return options.get("default"), nil
	case !set:
		return nil, diag.Problem{Cause: "the environment variable " + name + " is not set", Remedy: "set it, or give the reference a `default` or `optional: true`"}
	case !options.get("json").value().Bool():
		return fromValue(options.pos, value.String(text)), nil
	}
	parsed, err := value.ParseJSON([]byte(text))
	if err != nil {
		return nil, diag.Problem{Cause: "the environment variable " + name + " does not hold valid JSON"}
	}
	return fromValue(options.pos, parsed), nil
}

func resolveYAML(_ context.Context, r *resolver, options *node) (*node, error) {
	path, err := r.path(options.get("filepath").text)
	if err != nil {
		return nil, err
	}
	if !exists(path) {
		return nil, diag.Problem{Cause: "the yaml plugin's file " + path + " does not exist"}
	}
	file, err := yamlfile.Load(path)
	return fromYAML(file, new(diag.Problems)), err
}

// A placed error reads as its problems, and still matches its cause.
type placed struct{ problems, cause error }

func (p placed) Error() string   { return p.problems.Error() }
func (p placed) Unwrap() []error { return []error{p.problems, p.cause} }

func at(pos diag.Pos, err error) error {
	if problems := diag.At(pos, err); problems != nil {
		return placed{problems, err}
	}
	return err
}
