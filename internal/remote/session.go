package remote

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
)

// maxReply bounds a reply that is held in memory, such as the listing of a tree.
const maxReply = 256 << 20

// A session is a long-lived sh on a host. It has one user at a time, and answers one request at a time.
//
// A request is shell text in braces, so one that is cut short is a syntax error and does nothing.
// A reply is one or more frames: any bytes, the request's random mark, a space, a status and a newline.
type session struct {
	account *account
	input   io.Writer
	output  *bufio.Reader
	life    context.Context
	close   context.CancelCauseFunc // unblocks input and output
	mark    string
	near    bool // a round trip costs next to nothing

	contact                         Contact
	identity, umask, home, startDir string
	journal                         string // known once a program has needed it
	journaled                       bool   // it may have files to tidy
}

func (s *session) closed() bool { return s.life.Err() != nil }

// lost explains a failure of input or output.
func (s *session) lost(err error) error {
	s.close(unreachable(fmt.Errorf("the shell on the host ended: %w", err)))
	return context.Cause(s.life)
}

// Write sends data that the request in progress reads. After an error, data must not be changed.
func (s *session) Write(data []byte) (int, error) {
	if s.closed() {
		return 0, context.Cause(s.life)
	}
	n, err := await(s.life, func() (int, error) { return s.input.Write(data) })
	if err != nil {
		err = s.lost(err)
	}
	return n, err
}

// exchange sends a request, and has receive read its whole reply. On any failure the session is
// closed, since its place in the stream is lost.
func (s *session) exchange(ctx context.Context, request string, receive func() error) error {
	defer context.AfterFunc(ctx, func() { s.close(unreachable(errors.New("the shell was given up"))) })()
	s.mark = rand.Text()
	forgotten := s.account.takeForgotten()
	if len(forgotten) > 0 {
		s.journaled = true
		request = "_forget " + strings.Join(forgotten, " ") + "\n" + request
	}
	_, err := s.Write([]byte("{ _mark=" + s.mark + "\n" + request + "\n}\n"))
	if err == nil {
		err = receive()
	}
	if err == nil {
		return nil
	}
	s.close(unreachable(err))
	s.account.forget(forgotten...)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// call runs shell text and returns what it printed. If the text fails, that is the error.
func (s *session) call(ctx context.Context, text string) (printed string, err error) {
	var status string
	err = s.exchange(ctx, "{ "+text+"\n} 2>&1; _end $?", func() (err error) {
		printed, status, err = s.textFrame()
		return err
	})
	if err == nil && status != "0" {
		err = hostError(printed, status)
	}
	return printed, err
}

func hostError(printed, status string) error {
	if strings.TrimSpace(printed) == "" {
		return fmt.Errorf("the host's shell failed with status %s", excerpt(status))
	}
	return errors.New(excerpt(printed))
}

func (s *session) textFrame() (text, status string, err error) {
	f := s.nextFrame()
	data, err := io.ReadAll(io.LimitReader(f, maxReply))
	if err == nil && !f.ended {
		err = fmt.Errorf("the host's reply is longer than %d MB", maxReply>>20)
	}
	return string(data), f.status, err
}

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
