package adhoc

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"strings"
	"time"

	"starter/internal/base/value"
	"starter/internal/bolt/action"
	"starter/internal/puppet/task"
	"starter/internal/view/report"
)

// writeResult shows a result, and for an apply Puppet's log.
// It ignores a failure to write: output that nobody reads any more is no reason to stop a run.
func writeResult(w io.Writer, result action.Result, log string) {
	fields := value.Map(result.Value)
	parts := []string{fields.Get(task.ErrorKey).Get("msg").Str()}
	var rest value.Fields
	switch result.Action {
	case action.Command, action.Script:
		parts = append(parts, fields.Get("merged_output").Str())
	case action.Apply:
		if strings.Contains(log, parts[0]) {
			parts = nil
		}
		parts = append(parts, log, fields.Get(task.OutputKey).Str())
	default:
		parts, rest = append(parts, fields.Get(task.OutputKey).Str()), maps.Clone(result.Value)
		delete(rest, task.ErrorKey)
		delete(rest, task.OutputKey)
	}
	out := bufio.NewWriterSize(w, 64<<10)
	verb := "Finished"
	if result.Status == action.Failure {
		verb = "Failed"
	}
	fmt.Fprintf(out, "%s on %s:\n", verb, report.Clean(result.Target))
	for _, part := range parts {
		indenter{out}.lines(part)
	}
	if len(rest) > 0 {
		_ = value.Map(rest).WriteJSON(indenter{out}, "  ")
	}
	_ = out.Flush()
}

// indenter takes whole lines, and writes them indented and safe for a terminal.
type indenter struct{ out *bufio.Writer }

func (i indenter) lines(text string) {
	for line := range strings.Lines(report.Clean(text)) {
		for _, piece := range [...]string{"  ", strings.TrimSuffix(line, "\n"), "\n"} {
			_, _ = i.out.WriteString(piece)
		}
	}
}

func (i indenter) Write(data []byte) (int, error) {
	i.lines(string(data))
	return len(data), nil
}

// WriteResults prints results that a plan has returned, and their summary.
func WriteResults(w io.Writer, results []action.Result) error {
	for _, result := range results {
		writeResult(w, result, "")
	}
	_, err := fmt.Fprintln(w, summary(results))
	return err
}

// WriteSummary prints the lines with which Bolt ends.
func WriteSummary(w io.Writer, results []action.Result, took time.Duration) error {
	_, err := fmt.Fprintf(w, "%s in %.2f sec\n", summary(results), took.Seconds())
	return err
}

func summary(results []action.Result) string {
	const mostNamed = 5
	var text strings.Builder
	for _, line := range [][2]string{{action.Success, "Successful"}, {action.Failure, "Failed"}} {
		var names []string
		for _, result := range results {
			if result.Status == line[0] {
				names = append(names, result.Target)
			}
		}
		if len(names) > mostNamed {
			fmt.Fprintf(&text, "%s on %s\n", line[1], targets(len(names)))
		} else if len(names) > 0 {
			fmt.Fprintf(&text, "%s on %s: %s\n", line[1], targets(len(names)), strings.Join(names, ","))
		}
	}
	return report.Clean(text.String()) + "Ran on " + targets(len(results))
}

func targets(count int) string { return report.Count(count, "target") }

// WriteJSON prints Bolt's document for a kind of action.
func WriteJSON(w io.Writer, kind string, results []action.Result, took time.Duration) error {
	before, after := `{"items":`, fmt.Sprintf(`,"target_count":%d,"elapsed_time":%d}`, len(results), int(took.Seconds()))
	if kind == action.Apply {
		before, after = "", ""
	}
	return report.WriteJSONList(w, before, results, func(r action.Result) value.Value { return value.Map(r.Value) }, after)
}
