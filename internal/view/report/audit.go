package report

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"starter/internal/base/lists"
	"starter/internal/base/value"
	"starter/internal/state/ledger"
)

// AuditRows describes an execution for people, as labels and clean texts: who started it, the commit,
// the parameters that were given, and what was decided and approved.
func AuditRows(execution ledger.Execution) [][]string {
	label := "Started"
	if execution.Takeover {
		label = "Taken up"
	} else if execution.Number > 1 {
		label = "Resumed"
	}
	rows := [][]string{{label, localTime(execution.Started) + oneLine(startedBy(execution))}}
	add := func(label, text string) {
		if text != "" {
			rows = append(rows, []string{"", label + " " + oneLine(text)})
		}
	}
	add("job", execution.Job)
	add("commit", commitOf(execution.Origin))
	add("with", givenIn(execution.Parameters))
	for _, decision := range execution.Decisions {
		add("--"+string(decision.Verb), ledger.Unit{Step: cmp.Or(decision.Step, "*"), Target: decision.Target}.String())
	}
	for _, approval := range execution.Approvals {
		text := approval.String()
		if approval.Automatic {
			text += " with --auto-approve"
		} else if approval.By != "" {
			text += " by " + approval.By + " in a browser"
		}
		add("approved", strings.TrimSuffix(text+": "+strings.Join(strings.Fields(approval.Question), " "), ": "))
	}
	return rows
}

func startedBy(execution ledger.Execution) string {
	switch {
	case execution.Takeover:
		return ", after its worker was lost"
	case execution.Schedule != "":
		return strings.TrimSuffix(" by schedule "+execution.Schedule+" of "+execution.User, " of ")
	case execution.User == "":
		return ""
	case execution.Browser:
		return " by " + execution.User + " in a browser, through " + execution.Machine
	}
	return " by " + execution.User + " from " + execution.Machine + ":" + execution.Folder
}

func commitOf(origin ledger.Origin) string {
	if origin.Commit == "" {
		return ""
	}
	text := strings.TrimSuffix(origin.Commit[:min(len(origin.Commit), 12)]+" of "+origin.Branch, " of ")
	return strings.TrimSuffix(text+", "+origin.Tree, ", ")
}

func givenIn(parameters ledger.Parameters) string {
	return strings.Join(lists.Map(parameters.Given, func(name string) string { return name + "=" + parameters.Values[name].Text() }), " ")
}

// headRows is the top of a run's status.
func headRows(header ledger.Header, audit ledger.Audit) [][]string {
	rows := [][]string{{"Plan", oneLine(header.PlanFile)}, {"Estate", oneLine(header.Estate)}}
	if len(audit.Executions) == 0 {
		return append(rows, []string{"Started", localTime(header.Started)})
	}
	for _, execution := range audit.Executions {
		rows = append(rows, AuditRows(execution)...)
	}
	return rows
}

// PrunedStatus shows what is left of a pruned run.
func PrunedStatus(w io.Writer, run ledger.Pruned) error {
	p := newPage(w)
	p.table(append(headRows(run.Header, run.Audit), []string{"Hosts", names(run.Hosts)}))
	p.linef("\nRun %s of %s %s, and has been pruned.", p.bold(oneLine(run.ID)), oneLine(run.Plan), p.as(run.Status, statusPhrase(run.Status)))
	return p.Flush()
}

// Filter chooses runs. An empty field matches every run.
type Filter struct {
	// Plan is a plan's name, or the path of its file.
	Plan, Estate, Environment string
	// User has started or resumed the run, and Host has been worked on.
	User, Host string
	// Parameters are values that one of its executions had, as text.
	Parameters map[string]string
	// The run was started from Since on, and before Until.
	Since, Until time.Time
}

// IsZero reports whether the filter matches every run.
func (f Filter) IsZero() bool {
	return f.Plan+f.Estate+f.Environment+f.User+f.Host == "" && len(f.Parameters) == 0 && f.Since.IsZero() && f.Until.IsZero()
}

func (f Filter) spans(started time.Time) bool {
	return !started.Before(f.Since) && (f.Until.IsZero() || started.Before(f.Until))
}

func (f Filter) matches(run Listed) bool {
	is := func(wanted string, texts ...string) bool { return wanted == "" || slices.Contains(texts, wanted) }
	inSome := func(holds func(ledger.Execution) bool) bool { return slices.ContainsFunc(run.Audit.Executions, holds) }
	for name, wanted := range f.Parameters {
		if !inSome(func(e ledger.Execution) bool { return hasText(e.Parameters.Values, name, wanted) }) {
			return false
		}
	}
	return is(f.Plan, run.Plan, run.PlanFile) && is(f.Estate, run.Estate) && is(f.Environment, run.Environment) && is(f.Host, run.Audit.Hosts...) &&
		(f.User == "" || inSome(func(e ledger.Execution) bool { return strings.EqualFold(e.User, f.User) }))
}

func hasText(values value.Fields, name, text string) bool {
	v, has := values[name]
	return has && v.Text() == text
}

// Select lists the first runs that match, up to limit, and says whether there are entries that it did not come to.
func (s Source) Select(entries []ledger.Entry, filter Filter, limit int) (runs []Listed, more bool) {
	runs = []Listed{}
	for _, entry := range entries {
		if !filter.spans(entry.Started()) {
			continue
		}
		if len(runs) == limit {
			return runs, true
		}
		if run := s.listed(entry); filter.matches(run) {
			runs = append(runs, run)
		}
	}
	return runs, false
}

// auditCells are a run's user, commit and given parameters in a list of runs.
func auditCells(audit ledger.Audit) (user, commit, given string) {
	const widest = 48
	if len(audit.Executions) == 0 {
		return "", "", ""
	}
	first, last := audit.Executions[0], audit.Executions[len(audit.Executions)-1]
	if user = first.User; first.Schedule != "" {
		user = "schedule " + first.Schedule
	}
	if commit = last.Commit[:min(len(last.Commit), 7)]; commit != "" && last.Tree == ledger.TreeModified {
		commit += "+"
	}
	if given = givenIn(last.Parameters); len(given) > widest {
		given = strings.ToValidUTF8(given[:widest-1], "") + "…"
	}
	return oneLine(user), oneLine(commit), oneLine(given)
}
