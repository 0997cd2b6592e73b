package report

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// This file fits a run's log to GitHub Actions and GitLab CI.

// InActions reports whether this process is part of a GitHub Actions job.
var InActions = sync.OnceValue(func() bool { return os.Getenv("GITHUB_ACTIONS") == "true" })

// GitHub's runner obeys a line that starts with ::name, and ##[name] anywhere in a line. GitLab's
// markers need an escape and a carriage return, which Clean lets through in no case.
var commandStart = regexp.MustCompile(`(?m)^([^\pL\pN\n]*:)([^\pL\pN\s]*:\pL)`)

// defuse puts a space into whatever GitHub's runner would take for a workflow command.
func defuse(text string) string {
	if !InActions() || !strings.ContainsAny(text, ":#") {
		return text
	}
	return strings.ReplaceAll(commandStart.ReplaceAllString(text, "$1 $2"), "#[", "# [")
}

// folds marks the lines of each step's output as a section that a CI system's log shows folded.
// Sections cannot overlap, so one is closed as soon as any other line comes.
type folds struct {
	// open is the step that the last line belonged to.
	open  outline.Path
	count int
}

// newFolds returns nil outside CI.
func newFolds() *folds {
	if !InActions() && os.Getenv("GITLAB_CI") != "true" {
		return nil
	}
	return &folds{}
}

// turn returns the markers that must come before a line of this step's output, or before any other line if step is "".
func (f *folds) turn(step outline.Path) (markers []string) {
	if f == nil || step == f.open {
		return nil
	}
	const eraseLine = "\x1b[0K"
	section := func(edge string) string {
		return fmt.Sprintf("%ssection_%s:%d:step_%d", eraseLine, edge, time.Now().Unix(), f.count)
	}
	if f.open != "" && InActions() {
		markers = append(markers, "::endgroup::")
	} else if f.open != "" {
		markers = append(markers, section("end")+"\r"+eraseLine)
	}
	f.open, f.count = step, f.count+1
	if title := "Output of " + oneLine(f.open); f.open != "" && InActions() {
		markers = append(markers, "::group::"+EscapeCommand(title))
	} else if f.open != "" {
		markers = append(markers, section("start")+"[collapsed=true]\r"+eraseLine+title)
	}
	return markers
}

// EscapeCommand makes text the data of a workflow command.
func EscapeCommand(text string) string {
	return strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace(text)
}

// sayOutput adds a line of a step's output.
func (p *progress) sayOutput(step outline.Path, line string) {
	p.flush()
	p.addUnder(step, outline.Running, "", line, "")
}

// sayAllOutput adds the end of what a step's hosts have printed. Only CI gets it, where `logs` is not at hand.
func (p *progress) sayAllOutput(step *ledger.Step) {
	const perStream, perStep = 16 << 10, 256 << 10
	if p.folds == nil || step.Kind == "terraform" { // whose output has been shown as it came
		return
	}
	shown, cut := int64(0), false
	for _, u := range unitsOf(p.run, step) {
		if u.kept || u.work.Result == nil || u.work.Ended < step.Order {
			continue
		}
		for i, output := range []ledger.Output{u.work.Result.Stdout, u.work.Result.Stderr} {
			if cut = cut || output.Size > perStream || output.Size > 0 && shown >= perStep; output.Size == 0 || shown >= perStep {
				continue
			}
			text, err := p.ledger.Tail(output, perStream)
			shown, cut = shown+int64(len(text)), cut || err != nil
			for _, line := range cleanLines(text) {
				p.sayOutput(step.Path, oneLine(u.String())+[]string{" | ", " ! "}[i]+line)
			}
		}
	}
	if cut {
		p.sayOutput(step.Path, "Whole output: starter logs "+p.run.ID+" --step "+shellWord(string(step.Path)))
	}
}
