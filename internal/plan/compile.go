package plan

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/base/lists"
	"starter/internal/base/value"
	"starter/internal/base/yamlfile"
	"starter/internal/plan/expr"
	"starter/internal/puppet/module"
)

// The limits of a plan, with every sub-plan written out where it is used.
const (
	MaxSteps   = 10_000
	MaxNesting = 32
)

const defaultFile = "plan.yaml"

// Known is the hosts and groups that an inventory names.
type Known interface {
	Names() []string
	GroupNames() []string
}

// Options is what a plan's project adds to it.
type Options struct {
	Kinds []Kind
	// Known is nil if there is no inventory.
	Known Known
	// Modules is where sub-plans are found by name.
	Modules module.Path
	// Foreign, if set, lets sub-plans be in another language.
	Foreign Foreign
}

// compiler holds what the files of one plan share.
type compiler struct {
	Options
	problems diag.Problems
	exprs    expr.Compiler
	// sources holds each file by its real path, so that it is compiled once however often it is used.
	sources map[string]*source
	// open lists the files being compiled, callers first.
	open      []*source
	stepsRead int
	// survey is nil unless the schema is being made.
	survey survey
}

// source is one plan file.
type source struct {
	*compiler
	plan *Plan
	// name is the file as messages show it.
	name   string
	params *expr.Type
	// readable is false if the file is no plan at all.
	readable bool
	effects
	// exposures holds the command lines that parameters reach, for callers to check what they pass.
	exposures []exposure
}

// Compile reads a plan with its sub-plans and reports every mistake, and warnings too. The plan
// is nil unless there are only warnings.
func Compile(file string, options Options) (*Plan, diag.Problems) {
	options.Kinds = withContainers(options.Kinds)
	c := &compiler{Options: options, sources: map[string]*source{}}
	root, err := c.load(file)
	if c.problems.AddError(diag.Pos{File: file}, err); err == nil {
		c.problems = append(c.problems, root.hostless...)
		c.checkHosts(root.effects)
	}
	if c.problems.Err() != nil {
		return nil, c.problems.Sorted()
	}
	return root.plan, c.problems.Sorted()
}

func (c *compiler) load(name string) (*source, error) {
	file, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	// A file that is not there is reported when it is read.
	identity, _ := filepath.EvalSymlinks(filepath.Dir(file))
	identity = filepath.Join(identity, filepath.Base(file))
	if s := c.sources[identity]; s != nil {
		if at := slices.Index(c.open, s); at >= 0 {
			names := lists.Map(c.open[at:], func(caller *source) string { return caller.name })
			return nil, diag.Problem{Cause: "sub-plans form a cycle: " + strings.Join(append(names, s.name), " → "), Remedy: "move what they share to a plan of its own"}
		}
		return s, nil
	}
	if c.Foreign != nil && len(c.open) > 0 {
		if program, err := c.Foreign.Load(name); program != nil || err != nil {
			return &source{compiler: c, name: name, plan: program, readable: true}, err
		}
	}
	s := &source{compiler: c, name: name, plan: &Plan{File: file, Dir: filepath.Dir(file), Name: planName(file)}}
	c.sources[identity] = s
	c.open = append(c.open, s)
	root, err := yamlfile.Load(name)
	if s.problems.AddError(diag.Pos{File: name}, err); err == nil {
		s.readRoot(root)
	}
	c.open = c.open[:len(c.open)-1]
	return s, nil
}

// planName is the file's name without its extension, or for plan.yaml its folder's.
func planName(file string) string {
	if filepath.Base(file) == defaultFile {
		return filepath.Base(filepath.Dir(file))
	}
	return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
}

func (s *source) readRoot(root *yamlfile.Node) {
	if s.readable = s.isNative(root); !s.readable {
		return
	}
	s.reportRepeats(root, map[*yamlfile.Node]bool{})
	keys := s.keysOf(root, "a plan")
	keys.raw("starter")
	keys.holdsAnchors = true
	s.plan.Description = description(keys)
	s.readParameters(keys.raw("parameters"))
	s.plan.Estate = field(keys, "estate", location{source: s}, AsName)

	steps := s.readBlock(keys.take("steps", true), nil)
	s.plan.Steps, s.effects = steps.steps(), steps.effects
	s.plan.Fills = slices.Sorted(maps.Keys(s.fills))

	end := steps.end()
	at := location{source: s, entry: end, noTarget: "a plan's return is computed once, for no host"}
	s.plan.Return = field(keys, "return", at, AsValue)
	s.plan.ReturnReads = end.step.Reads
	s.hostless = append(s.hostless, end.hostless...)
	for _, use := range end.uses {
		if s.fills[use.word] == "" {
			s.uses = append(s.uses, use)
		}
	}
	keys.finish()
}

func (s *source) isNative(root *yamlfile.Node) bool {
	version := root.Get("starter")
	switch {
	case root.Kind() == value.KindNull:
		s.problems.Add(root.Pos, "the plan is empty", `start it with "starter: 1", followed by its steps`)
	case root.Kind() != value.KindMap:
		s.problems.Add(root.Pos, "a plan must be a map, not "+root.Kind().String(), `start it with "starter: 1", and list its steps under "steps:"`)
	case version == nil:
		s.problems.Add(root.Pos, `the plan has no "starter: 1" line`, "add it at the top, in lower case")
	case version.Text() != "1":
		s.problems.Add(version.Pos, fmt.Sprintf("the plan is in format %q, and this starter reads format 1", version.Text()), `write "starter: 1", or use a newer starter`)
	default:
		return true
	}
	return false
}

// description reads text for people, which is never evaluated.
func description(keys *keyReader) string {
	node := keys.raw("description")
	if !node.IsScalar() && node.Kind() != value.KindNull {
		keys.problems.Add(node.Pos, "a description must be text, not "+node.Kind().String(), "put it in quotes")
	}
	return strings.TrimSpace(node.Text())
}

// suggest is diag.Suggest for long lists of names. Once there are more mistakes than anyone
// reads it gives up, since each search takes as long as the list.
func (c *compiler) suggest(word string, known func() []string) string {
	const worthSuggesting = 100
	if len(c.problems) > worthSuggesting {
		return ""
	}
	return diag.Suggest(word, known())
}
