package remote

import (
	"bufio"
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
	epoch   int32 // the host's, when it was opened
	near    bool  // a round trip costs next to nothing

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
	return complaint(excerpt(printed))
}

func (s *session) textFrame() (text, status string, err error) {
	f := s.nextFrame()
	data, err := io.ReadAll(io.LimitReader(f, maxReply))
	if err == nil && !f.ended {
		err = fmt.Errorf("the host's reply is longer than %d MB", maxReply>>20)
	}
	return string(data), f.status, err
}
