package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"starter/internal/base/lists"
	"starter/internal/plan/outline"
)

// Handler is a step whose on_change names another step, its trigger.
type Handler struct {
	*Step
	// Path leads to it from the list that has the trigger.
	Path outline.Path
	// Loops is set if for_each repeats it for one run of the trigger.
	Loops bool
}

func (r *Reader) readOnChange() {
	node := r.take("on_change", false)
	if node == nil {
		return
	}
	if len(node.Scalars()) == 0 {
		r.problems.Add(node.Pos, `"on_change" names no step`, "name an earlier step, or remove the key")
	}
	if r.node.Get("undoes") != nil {
		r.problems.Add(node.Pos, `a step that "undoes" another has to run whenever that one has`, `put both in a group, and give the group the "on_change"`)
	}
	for _, name := range r.stepNames("on_change", node) {
		trigger, err := r.earlier(r.entry, name.Text())
		switch {
		case err != nil:
			r.problems.AddError(name.Pos, err)
		case trigger.kind == nil || slices.Contains(r.step.OnChange, name.Text()):
		case !anyStep([]*Step{trigger.step}, func(s *Step) bool { return s.TakesHosts || s.isProgram() }):
			r.problems.Add(name.Pos, fmt.Sprintf("the step %q changes no host", name.Text()), fmt.Sprintf("write when: steps.%s.changed", name.Text()))
		default:
			r.watch(trigger)
		}
	}
}

// watch makes the step a handler of trigger.
func (r *Reader) watch(trigger *entry) {
	handler := Handler{Step: r.step}
	for e := r.entry; ; e = e.block.owner {
		handler.Path = outline.Path(strings.TrimSuffix(e.step.Name+"/"+string(handler.Path), "/"))
		if handler.Loops = handler.Loops || e.step.ForEach.IsSet(); e.block == trigger.block {
			break
		}
	}
	trigger.step.Handlers, trigger.step.Subject = append(trigger.step.Handlers, handler), subjectOf(trigger)
	r.step.OnChange = append(r.step.OnChange, trigger.step.Name)
	r.step.Reads = append(r.step.Reads, Reading{Step: []string{trigger.step.Name}, Changed: true, Standing: true, OnChange: true})
}

// checkHandler notes what a handler works on, and refuses one that cannot be run on only some of its hosts.
func (r *Reader) checkHandler() {
	if len(r.step.OnChange) == 0 {
		return
	}
	if r.step.Subject = subjectOf(r.entry); anyStep([]*Step{r.step}, (*Step).isProgram) {
		r.problems.Add(r.node.Get("on_change").Pos, `a Bolt plan chooses its own hosts, so it cannot run under "on_change"`, "give the key to a task or command")
	}
}

// subjectOf says what a step works on, as it is written: its destination, or else what follows its action key.
func subjectOf(e *entry) string {
	if e.inner == nil {
		return strings.Join(cmp.Or(e.node.Get("destination"), e.node.Get(e.step.Kind)).Texts(), " ")
	}
	return strings.Join(lists.Map(e.inner.order, subjectOf), "\n")
}
