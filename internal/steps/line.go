package steps

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/base/value"
	"starter/internal/host"
	"starter/internal/plan"
	"starter/internal/steps/ensure"
	"starter/internal/steps/kind"
)

var _ = define(plan.OnHosts("line", plan.HostKeys), func(p *Project) kind.Action { return &Line{project: p} })

// Line adds, replaces or removes one line of a file, and leaves the rest as it is.
type Line struct {
	Text, State          plan.Field[string]
	Match, Before, After plan.Field[*regexp.Regexp]
	Create               plan.Field[bool]
	// Placement's owner and mode are for a file that the step creates.
	Placement

	project *Project
}

// oneLine drops the line end that YAML's | and a command's output add, and refuses any other.
func (l *Line) oneLine(text string) (string, error) {
	switch text = strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r"); {
	case strings.TrimSpace(text) == "":
		return "", diag.Problem{Pos: l.Text.Pos(), Cause: "the line is empty", Remedy: "give its text, and check any values that it is made from"}
	case strings.ContainsAny(text, "\n\r\x00"):
		return "", diag.Problem{Pos: l.Text.Pos(), Cause: "the text is more than one line", Remedy: "use for_each for several lines, or content for a whole file"}
	}
	return text, nil
}

// asPattern never quotes the pattern, since a secret in it has been escaped and would not be masked.
var asPattern = plan.Converted("a regular expression", plan.NumberKinds, func(v value.Value) (*regexp.Regexp, error) {
	pattern, err := regexp.Compile(v.Text())
	if mistake, isSyntax := errors.AsType[*syntax.Error](err); isSyntax {
		return nil, fmt.Errorf("the pattern is not valid: %s\n  write it in RE2's syntax, inside single quotes", mistake.Code)
	}
	if err == nil && pattern.MatchString("") && pattern.MatchString("x") {
		return nil, errors.New("the pattern fits every line\n  narrow it, and check any values that it is made from")
	}
	return pattern, err
})

func (l *Line) Read(r *plan.Reader) {
	l.Text, l.State = r.Prose("line", true), plan.Key(r, "state", asPresence)
	if text, known := l.Text.Known(); known {
		_, err := l.oneLine(text)
		r.Problems().AddError(l.Text.Pos(), err)
	}
	l.Match, l.Before, l.After = plan.Key(r, "match", asPattern), plan.Key(r, "before", asPattern), plan.Key(r, "after", asPattern)
	l.Create, l.Placement = plan.Key(r, "create", plan.AsBool), readPlacement(r, false)
	switch state, _ := l.State.Known(); {
	case state == absent:
		refuseKeys(r, state, "before", "after", "create", "owner", "mode")
	case l.Before.IsSet() && l.After.IsSet():
		r.Problems().Add(l.After.Pos(), `a line has one place, and this has both "before" and "after"`, "keep one")
	case !l.Create.IsSet() && (l.Owner.IsSet() || l.Mode.IsSet()):
		r.Problems().Add(r.Pos(), `"owner" and "mode" are for a file that the step creates`, "add create: true, or use a path step with state: file to change them")
	}
}

func (l *Line) Work(kind.Step) (kind.Work, error) { return kind.Work{OnHosts: l.task}, nil }

func (l *Line) task(site *kind.Site) (kind.Task, error) {
	k := &keys{scope: site.Scope}
	text, err := l.oneLine(get(k, l.Text))
	line := ensure.Line{Text: text, Absent: get(k, l.State) == absent}
	placement, create := l.eval(k), get(k, l.Create)
	k.scope.Escape = func(text string) string {
		if text == "" && line.Absent {
			err = diag.Problem{Pos: l.Match.Pos(), Cause: "a value in the pattern is empty, so it could remove other lines", Remedy: "check the values that it is made from"}
		}
		return regexp.QuoteMeta(text)
	}
	line.Match, line.Before, line.After = get(k, l.Match), get(k, l.Before), get(k, l.After)
	input := []string{line.Text, placementInput(placement), fmt.Sprintf("%t %t %q %q %q", line.Absent, create, line.Match, line.Before, line.After)}
	return kind.Task{Input: input, Compares: true, Repeatable: true, Do: func(a *kind.Attempt) (kind.Report, error) {
		defer l.project.lockForEditing(site)()
		return editLine(a, line, placement, create)
	}}, cmp.Or(k.err, err)
}

func editLine(a *kind.Attempt, line ensure.Line, placement host.Placement, create bool) (kind.Report, error) {
	ctx, cancel := a.Bounded()
	defer cancel()
	old, err := ensure.Read(ctx, a.Host, a.User, placement.Destination)
	switch {
	case err != nil:
		return kind.Report{}, err
	case old.Exists || create || line.Absent:
	case a.Check: // an earlier step may be about to make it
		return kind.Compared(kind.Change{Subject: placement.Destination, Summary: "set a line, once the file exists"}), nil
	default:
		return kind.Report{}, fmt.Errorf("there is no file %s; to make it, add create: true", placement.Destination)
	}
	edited, summary, err := line.Edit(old.Content)
	if err != nil {
		return kind.Report{}, fmt.Errorf("%s: %w", placement.Destination, err)
	}
	if summary == "" {
		return kind.Compared(), nil
	}
	mode := old.Mode
	if !old.Exists {
		mode, summary = placement.Mode, "create"
	}
	content := &kind.Content{Before: []byte(old.Content), After: []byte(edited), Edited: true, Line: line.Text, Private: (old.Exists || mode != 0) && mode&0o004 == 0}
	if max(len(old.Content), len(edited)) > kind.MaxDiffSize {
		content = &kind.Content{Unread: "the file is too large"}
	}
	return kind.Compared(kind.Change{Subject: placement.Destination, Summary: summary, Content: content}), writeBack(ctx, a, old, edited, placement)
}
