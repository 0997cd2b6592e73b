package remote

import (
	"bytes"
	"io"
	"strings"
)

// A frame reads one frame of a reply as it arrives.
type frame struct {
	session *session
	mark    []byte
	ended   bool
	status  string // valid once Read has returned io.EOF
}

func (s *session) nextFrame() *frame { return &frame{session: s, mark: []byte(s.mark)} }

func (f *frame) Read(p []byte) (int, error) {
	source := f.session.output
	for need := 1; !f.ended; {
		if _, err := source.Peek(need); err != nil {
			return 0, f.session.lost(err)
		}
		window, _ := source.Peek(min(source.Buffered(), len(p)+len(f.mark)))
		clean, found := beforeMark(window, f.mark)
		if clean > 0 {
			return source.Read(p[:min(clean, len(p))])
		}
		if need = len(window) + 1; found {
			line, err := source.ReadSlice('\n')
			if err != nil {
				return 0, f.session.lost(err)
			}
			f.ended, f.status = true, strings.TrimSpace(string(line[len(f.mark):]))
		}
	}
	return 0, io.EOF
}

// beforeMark counts the leading bytes of data that cannot belong to the mark, whatever follows them.
func beforeMark(data, mark []byte) (count int, found bool) {
	if at := bytes.Index(data, mark); at >= 0 {
		return at, true
	}
	for held := min(len(mark)-1, len(data)); held > 0; held-- {
		if bytes.HasSuffix(data, mark[:held]) {
			return len(data) - held, false
		}
	}
	return len(data), false
}
