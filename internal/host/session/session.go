package session

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"starter/internal/host"
	"starter/internal/host/transport"
)

// maxReply bounds a reply that is held in memory, such as the listing of a tree.
const maxReply = 256 << 20

// A Session is a long-lived sh on a host. It has one user at a time, and answers one request at a time.
//
// A request is shell text in braces, so one that is cut short is a syntax error and does nothing.
// A reply is one or more frames: any bytes, the request's random mark, a space, a status and a newline.
type Session struct {
	account *account
	input   io.Writer
	output  *bufio.Reader
	life    context.Context
	close   context.CancelCauseFunc // unblocks input and output
	mark    string
	epoch   int32 // the host's, when it was opened
	// occupant names the job whose output is in the shell's spool. The account's mu guards it.
	occupant string

	Contact               host.Contact
	Identity              string // its process id and start time
	Umask, Home, StartDir string
	Journal               string // its folder, if it has one yet
	Journaled             bool   // it may have files to tidy
	Privileged            bool   // it is root's, on Linux
	Near                  bool   // a round trip costs next to nothing
}

func (s *Session) closed() bool { return s.life.Err() != nil }

// lost explains a failure of input or output.
func (s *Session) lost(err error) error {
	s.close(host.Unreachable(fmt.Errorf("the shell on the host ended: %w", err)))
	return context.Cause(s.life)
}

// Write sends data that the request in progress reads. After an error, data must not be changed.
func (s *Session) Write(data []byte) (int, error) {
	if s.closed() {
		return 0, context.Cause(s.life)
	}
	n, err := transport.Await(s.life, func() (int, error) { return s.input.Write(data) })
	if err != nil {
		err = s.lost(err)
	}
	return n, err
}

// Exchange sends a request, and has receive read its whole reply. On any failure the session is
// closed, since its place in the stream is lost.
func (s *Session) Exchange(ctx context.Context, request string, receive func() error) error {
	forgotten := s.takeForgotten()
	if len(forgotten) > 0 {
		s.Journaled = true
		request = "_forget " + strings.Join(forgotten, " ") + "\n" + request
	}
	err := s.exchange(ctx, request, receive)
	if err != nil {
		s.account.forget(forgotten...)
	}
	return err
}

func (s *Session) exchange(ctx context.Context, request string, receive func() error) error {
	defer context.AfterFunc(ctx, func() { s.close(host.Unreachable(errors.New("the shell was given up"))) })()
	s.mark = rand.Text()
	_, err := s.Write([]byte("{ _mark=" + s.mark + "\n" + request + "\n}\n"))
	if err == nil {
		err = receive()
	}
	if err == nil {
		return nil
	}
	s.close(host.Unreachable(err))
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Call runs shell text and returns what it printed. If the text fails, that is the error.
func (s *Session) Call(ctx context.Context, text string) (printed string, err error) {
	var status string
	err = s.Exchange(ctx, "{ "+text+"\n} 2>&1; _end $?", func() (err error) {
		printed, status, err = s.TextFrame()
		return err
	})
	if err == nil && status != "0" {
		err = Failure(printed, status)
	}
	return printed, err
}

// Failure is the error of a request that printed that, and ended with that status.
func Failure(printed, status string) error {
	if strings.TrimSpace(printed) == "" {
		return fmt.Errorf("the host's shell failed with status %s", transport.Excerpt(status))
	}
	return Complaint(transport.Excerpt(printed))
}

// TextFrame reads a whole frame.
func (s *Session) TextFrame() (text, status string, err error) {
	f := s.NextFrame()
	data, err := io.ReadAll(io.LimitReader(f, maxReply))
	if err == nil && !f.Ended {
		err = fmt.Errorf("the host's reply is longer than %d MB", maxReply>>20)
	}
	return string(data), f.Status, err
}

// Absolute resolves a path of the host as the user's shell would, "~" included.
func (s *Session) Absolute(name string) string {
	switch {
	case name == "~" || strings.HasPrefix(name, "~/"):
		return path.Join(s.Home, name[1:])
	case path.IsAbs(name):
		return path.Clean(name)
	}
	return path.Join(s.StartDir, name)
}

// A Complaint is the error message that a tool on the host printed as it failed.
type Complaint string

func (c Complaint) Error() string { return string(c) }

// Number reads a number from a reply. It is -1 for what is not one.
func Number(word string) int {
	n, err := strconv.ParseUint(word, 10, 31)
	if err != nil {
		return -1
	}
	return int(n)
}
