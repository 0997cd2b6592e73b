package report

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"starter/internal/plan/outline"
)

// logPrinter prints a transcript in one LogForm.
type logPrinter struct {
	print func(streamID, []byte) error
	flush func() error
}

type logLine struct {
	Step    outline.Path `json:"step"`
	Target  string       `json:"target,omitempty"`
	Attempt int          `json:"attempt,omitempty"`
	Stream  string       `json:"stream"`
	Text    string       `json:"text"`
	// Partial is set where no newline followed Text.
	Partial bool `json:"partial,omitempty"`
}

func newLogPrinter(w io.Writer, form LogForm) logPrinter {
	if form == LogJSON {
		e := newEncoder(w)
		return logPrinter{flush: e.flush, print: func(id streamID, line []byte) error {
			text, whole := bytes.CutSuffix(line, []byte("\n"))
			e.value(logLine{id.Step, id.Target, id.attempt, id.name, string(text), !whole})
			e.raw("\n")
			return e.err
		}}
	}
	p := newPage(w)
	if form == LogRaw {
		return logPrinter{flush: p.Flush, print: func(_ streamID, line []byte) error {
			_, err := p.Write(line)
			return err
		}}
	}
	var current streamID
	var prefix string
	return logPrinter{flush: p.Flush, print: func(id streamID, line []byte) (err error) {
		if id != current {
			current, prefix = id, p.faint(id.prefix())+" "
		}
		for text := range strings.SplitSeq(strings.TrimSuffix(Clean(string(line)), "\n"), "\n") {
			_, _ = p.WriteString(prefix)
			_, _ = p.WriteString(text)
			err = p.WriteByte('\n')
		}
		return err
	}}
}

// prefix is what stands before each line of the stream: "install@web-1 #2 |".
func (id streamID) prefix() string {
	prefix := oneLine(id.String())
	if id.attempt > 1 {
		prefix += fmt.Sprintf(" #%d", id.attempt)
	}
	return prefix + " " + map[string]string{Stdout: stdoutSign, Stderr: stderrSign, noteStream: noteSign}[id.name]
}
