package report

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"starter/internal/base/lists"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// quietStart is how long a step may run without dispatching work before it is said to have started.
// Until then it may yet turn out to be kept.
const quietStart = 2 * time.Second

// progress turns an execution's records into lines, and knows which steps are running.
type progress struct {
	palette
	run    *ledger.Run
	ledger ledger.Ledger
	// plain is set where there is no live view, so that lines must also say what starts.
	plain     bool
	terraform *transcript
	// folds is nil outside CI.
	folds *folds

	running    []*ledger.Step                // in the order that they started
	byKey      map[outline.Path]*ledger.Step // the step that last took up each key
	containers map[outline.Path]bool         // steps that have steps or parts inside
	announced  map[outline.Path]bool         // steps whose start has been printed
	ended      map[outline.Path]bool         // steps of the plan, without parts, that have ended
	marks      map[ledger.Unit]string        // the last mark printed

	// kept and events wait to be grouped into lines.
	kept   []string
	events []unitEvent
	lines  []string
	now    time.Time
}

// unitEvent is something that happened to one unit.
type unitEvent struct {
	ledger.Unit
	status  outline.Status
	message string
}

func newProgress(l ledger.Ledger, run *ledger.Run, colours palette, plain bool) *progress {
	p := &progress{
		palette: colours, run: run, ledger: l, plain: plain, byKey: map[outline.Path]*ledger.Step{}, containers: map[outline.Path]bool{},
		announced: map[outline.Path]bool{}, ended: map[outline.Path]bool{}, marks: map[ledger.Unit]string{},
	}
	if plain {
		p.folds = newFolds()
	}
	p.terraform = newTranscript(l, func(id streamID) bool {
		step := p.byKey[id.Step]
		return plain && step != nil && step.Kind == "terraform" && id.name == Stdout
	}, func(id streamID, line []byte) error {
		p.sayStarted(p.byKey[id.Step]) // an approved apply has no new attempt to announce it
		for _, text := range cleanLines(string(line)) {
			p.sayOutput(id.Step, p.faint(id.prefix())+" "+text)
		}
		return nil
	})
	return p
}

func (p *progress) take(record ledger.Record) {
	p.now = record.At
	p.terraform.take(record)
	switch {
	case record.Step != nil:
		p.takeStep(p.run.Steps[record.Step.Path])
	case record.Attempt != nil:
		delete(p.marks, record.Attempt.Unit)
		p.sayStarted(p.byKey[record.Attempt.Step])
	case record.Result != nil && stopsRun(record.Result.Status):
		p.events = append(p.events, unitEvent{record.Result.Unit, record.Result.Status, record.Result.Message})
	case record.Mark != nil && record.Mark.Message != p.marks[record.Mark.Unit]:
		p.marks[record.Mark.Unit] = record.Mark.Message
		p.events = append(p.events, unitEvent{record.Mark.Unit, record.Mark.Status, record.Mark.Message})
	case record.Notice != "":
		p.say(outline.Waiting, "note", "", record.Notice)
	case record.End != nil:
		p.sayCounts()
	}
}

func (p *progress) takeStep(step *ledger.Step) {
	parent, _, part := step.Path.Split()
	p.containers[parent] = true
	if step.Status == outline.Running {
		if step.Key != "" {
			p.byKey[step.Key] = step
		}
		if step.Order == p.run.Seq {
			p.running = append(p.running, step)
		}
		return
	}
	if part == "" {
		p.ended[step.Path.Plain()] = true
	}
	p.sayAllOutput(step)
	container, subject := p.containers[step.Path], p.bold(oneLine(step.Path))
	switch {
	case container && step.Kept:
	case stopsRun(step.Status) && step.Message == "" && (container || p.reportedByItsUnit(step)):
	case step.Kept:
		p.kept = append(p.kept, string(step.Path))
	case step.Caught:
		p.say(outline.Waiting, "tolerated", subject+p.hostsOf(step)+p.changedOf(step), step.Message)
	case step.Kind == "message" && step.Status == outline.Succeeded && !container:
		p.say(outline.Running, "message", "", step.Message)
	case step.Status == outline.Skipped && step.Message == "":
		p.say(step.Status, string(step.Status), subject, strings.Join(lists.Unique(messagesOf(unitsOf(p.run, step))), ", or "))
	case step.Status == outline.Skipped || step.Status == outline.Pending:
		p.say(step.Status, string(step.Status), subject, step.Message)
	default:
		p.say(step.Status, string(step.Status), subject+p.hostsOf(step)+p.faint(" in "+Duration(step.Ended.Sub(step.Started)))+p.changedOf(step), step.Message)
	}
	if p.run.Begin.Diff {
		p.sayChanges(step)
	}
}

// reportedByItsUnit reports whether the line about a step's only unit has said all that there is to say.
func (p *progress) reportedByItsUnit(step *ledger.Step) bool {
	if len(step.Targets) != 1 {
		return false
	}
	only := unitsOf(p.run, step)[0]
	return only.status == step.Status && (only.work.Mark != nil || only.work.Ended > step.Order)
}

// hostsOf names the hosts of this execution's work on a step if all fared as it did, and otherwise
// counts them by status. Hosts whose work was kept are counted apart, so that none seems to have run twice.
func (p *progress) hostsOf(step *ledger.Step) string {
	units := slices.DeleteFunc(unitsOf(p.run, step), unit.isKept)
	var hosts string
	var counts []string
	if len(step.Targets) > 1 && slices.ContainsFunc(units, func(u unit) bool { return u.status != step.Status }) {
		counts = append(counts, tally(units))
	} else {
		hosts = onHosts(targetsOf(units))
	}
	if kept := len(step.Targets) - len(units); kept > 0 && step.Targets[0] != "" {
		counts = append(counts, strconv.Itoa(kept)+" kept")
	}
	if counts == nil {
		return hosts
	}
	return hosts + " (" + strings.Join(counts, ", ") + ")"
}

func (u unit) isKept() bool { return u.kept }

func (p *progress) sayStarted(step *ledger.Step) {
	if p.plain && step != nil && !p.announced[step.Path] && !p.containers[step.Path] {
		p.announced[step.Path] = true
		subject := p.bold(oneLine(step.Path))
		// Of the hosts that finished earlier, it is not yet known which will be kept.
		if !slices.ContainsFunc(unitsOf(p.run, step), unit.isKept) {
			subject += onHosts(step.Targets)
		}
		p.say(outline.Running, "started", subject, "")
	}
}

// say adds a line, after those that were waiting to be grouped.
func (p *progress) say(status outline.Status, word, subject, message string) {
	p.flush()
	p.addUnder("", status, word, subject, message)
}

// addUnder adds a line. In CI it is folded away with the output of step, unless that is "".
func (p *progress) addUnder(step outline.Path, status outline.Status, word, subject, message string) {
	const wordWidth = len(outline.Succeeded)
	lines := cleanLines(message)
	if len(lines) > 0 {
		if subject != "" {
			subject += ": "
		}
		subject, lines = subject+lines[0], lines[1:]
	}
	p.lines = append(p.lines, p.folds.turn(step)...)
	p.lines = append(p.lines, p.faint(p.now.Local().Format(time.TimeOnly))+" "+pad(p.as(status, oneLine(word)), wordWidth)+" "+subject)
	for _, line := range lines {
		p.lines = append(p.lines, strings.Repeat(" ", len(time.TimeOnly)+wordWidth+4)+line)
	}
}

// flush adds the lines that were waiting to be grouped.
func (p *progress) flush() {
	if len(p.kept) > 0 {
		p.addUnder("", outline.Skipped, "kept", Count(len(p.kept), "finished step")+": "+names(p.kept), "")
	}
	groups := groupBy(p.events, func(n unitEvent) unitEvent {
		return unitEvent{ledger.Unit{Step: n.Step}, n.status, groupingKey(n.message, n.Target)}
	})
	for _, alike := range groups {
		first, targets := alike[0], lists.Map(alike, func(n unitEvent) string { return n.Target })
		colour, word := first.status, string(first.status)
		if !stopsRun(first.status) && !first.status.Done() {
			colour, word = outline.Waiting, "note"
		}
		p.addUnder("", colour, word, oneLine(first.Step)+onHosts(lists.Unique(targets)), first.message)
	}
	p.kept, p.events = nil, nil
}

// drain returns the new lines. If more are to come, kept steps wait for the next line that is due.
func (p *progress) drain(more bool) ([]string, error) {
	p.running = slices.DeleteFunc(p.running, func(step *ledger.Step) bool { return step.Status != outline.Running })
	if !more || len(p.events) > 0 {
		p.flush()
	}
	p.now = time.Now()
	for _, step := range p.running {
		if p.now.Sub(step.Started) >= quietStart {
			p.sayStarted(step)
		}
	}
	err := p.terraform.poll(false)
	if !more {
		p.lines = append(p.lines, p.folds.turn("")...)
	}
	lines := p.lines
	p.lines = nil
	return lines, err
}
