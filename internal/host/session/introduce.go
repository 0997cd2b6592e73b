package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"starter/internal/base/shell"
	"starter/internal/host"
	"starter/internal/host/transport"
)

// introduce gives a new shell its functions, and learns where it lives. That takes one round trip.
func (s *Session) introduce(ctx context.Context, setup string, makeJournal bool) error {
	find := "_find_journal"
	if makeJournal {
		find = "_open_journal"
	}
	// Whatever fails here is reported by the first job that needs the journal.
	request := "_hello; _end $?; " + find + " && _describe_journal; [ -O / ] && [ -e /proc/self/stat ]; _end $?; _list_notices; _end 0"
	moved, err := s.greet(ctx, setup, "_leave_login; "+request)
	if moved {
		_, err = s.greet(ctx, setup, "_ignore_logout; "+request)
	}
	return err
}

// greet reports whether the shell has moved out of its login, after which it must be greeted again.
func (s *Session) greet(ctx context.Context, setup, request string) (moved bool, err error) {
	// A connection keeps two buffers of the size of its largest write.
	for part := range slices.Chunk([]byte(shellLibrary()+setup+"\n"), 2000) {
		if _, err := s.Write(part); err != nil {
			return false, err
		}
	}
	err = s.exchange(ctx, request, func() error {
		facts, status, err := s.TextFrame()
		switch {
		case err != nil:
			return err
		case status == "moved":
			moved = true
			return nil
		case status != "0":
			return errors.New("/bin/sh on the host is ksh93, under which commands cannot be journaled; make it dash, bash, mksh or BusyBox")
		}
		if err := s.readFacts(facts); err != nil {
			return err
		}
		journal, status, err := s.TextFrame()
		if err != nil {
			return err
		}
		s.Privileged = status == "0"
		s.readJournal(journal)
		notices, _, err := s.TextFrame()
		s.readNotices(notices)
		return err
	})
	return moved, err
}

func (s *Session) readFacts(text string) error {
	facts := strings.Split(text, "\n")
	if len(facts) < 6 {
		return fmt.Errorf("/bin/sh on the host is not a POSIX shell: %s", transport.Excerpt(text))
	}
	// What a profile's background job has printed meanwhile comes first.
	facts = facts[len(facts)-6:]
	if word(facts[0]) == "" {
		return errors.New("the host has no boot id, so a reboot could not be noticed; mount /proc there")
	}
	s.Contact.BootID = word(facts[0] + s.Contact.BootID)
	s.Identity, s.Home, s.StartDir, s.Umask = facts[1], facts[2], facts[3], facts[4]
	return nil
}

func (s *Session) readJournal(text string) {
	lines := strings.Split(text, "\n")
	if len(lines) < 3 || !path.IsAbs(lines[1]) {
		return
	}
	s.Contact.Journal, s.Journal = word(lines[0]), lines[1]
	s.Contact.Marks = map[string]string{}
	for _, line := range lines[2:] {
		name, versioned, _ := strings.Cut(line, " ")
		if mark, known := strings.CutPrefix(versioned, "1 "); known && host.CheckMark(name, mark) == nil {
			s.Contact.Marks[name] = mark
		}
	}
}

func (s *Session) readNotices(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		if owner, name, _ := strings.Cut(line, " "); host.CheckName(name) == nil {
			if s.Contact.Notices == nil {
				s.Contact.Notices = map[string]bool{}
			}
			s.Contact.Notices[name] = owner == "own"
		}
	}
}

var unsafeInWord = regexp.MustCompile(`[^\w-]`)

// word keeps what is safe as one word of a request or a record.
func word(text string) string { return unsafeInWord.ReplaceAllString(text, "") }

// SetMark implements host.Host.
func (h *Host) SetMark(ctx context.Context, runAs, name, text string) error {
	if err := host.CheckMark(name, text); err != nil {
		return err
	}
	if err := h.Do(ctx, runAs, "_set_mark "+name+" "+shell.Quote(text)); err != nil {
		return fmt.Errorf("cannot leave a mark beside the journal on %s: %w", h.Name(), err)
	}
	a := h.account(runAs)
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, s := range a.all {
		marks := map[string]string{}
		maps.Copy(marks, s.Contact.Marks)
		if marks[name] = text; text == "" {
			delete(marks, name)
		}
		s.Contact.Marks = marks
	}
	return nil
}
