package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"starter/internal/plan/outline"
)

// IsTerminal reports whether w is a terminal.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// takesSequences reports whether w is a terminal that understands escape sequences.
func takesSequences(w io.Writer) bool { return IsTerminal(w) && os.Getenv("TERM") != "dumb" }

// palette styles text if it is true, and leaves it alone otherwise.
type palette bool

func paletteFor(w io.Writer) palette {
	return palette(takesSequences(w) && os.Getenv("NO_COLOR") == "")
}

func (p palette) paint(style ansi.Style, text string) string {
	if !p || text == "" {
		return text
	}
	return style.Styled(text)
}

func (p palette) bold(text string) string  { return p.paint(ansi.Style{}.Bold(), text) }
func (p palette) faint(text string) string { return p.paint(ansi.Style{}.Faint(), text) }

// as gives text the colour of status.
func (p palette) as(status outline.Status, text string) string {
	if status == outline.Pending || status == outline.Skipped {
		return p.faint(text)
	}
	return p.paint(ansi.Style{}.ForegroundColor(cmp.Or(colours[status], ansi.Yellow)), text)
}

var colours = map[outline.Status]ansi.BasicColor{outline.Succeeded: ansi.Green, outline.Failed: ansi.Red, outline.Running: ansi.Cyan}

func (p palette) status(status outline.Status) string { return p.as(status, oneLine(status)) }

// page is text for people. Its callers clean what they put on it. A failure to write shows in Flush.
type page struct {
	*bufio.Writer
	palette
}

func newPage(w io.Writer) page { return page{bufio.NewWriterSize(w, 64<<10), paletteFor(w)} }

func (p page) linef(format string, args ...any) { _, _ = fmt.Fprintf(p, format+"\n", args...) }

func (p page) lines(prefix string, lines []string) {
	for _, line := range lines {
		p.linef("%s%s", prefix, line)
	}
}

func (p page) table(rows [][]string) { _, _ = p.WriteString(Table(rows)) }

// widestCell is the width of the widest cell that moves a column.
const widestCell = 48

// Table lays rows out in columns. One very wide cell shifts only its own row. The cells must be clean.
func Table(rows [][]string) string {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			if width := ansi.StringWidth(cell); width <= widestCell {
				widths[i] = max(widths[i], width)
			}
		}
	}
	var text strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(pad(cell, widths[i]) + "  ")
		}
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return text.String()
}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-ansi.StringWidth(text)))
}
