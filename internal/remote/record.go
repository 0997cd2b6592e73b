package remote

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// journalVersion is the format of docs/journal.md. host/job.sh writes it into each claim.
const journalVersion = 1

// A record is what a job's file in the journal says.
type record struct {
	exists bool // somebody has claimed the job, or tried to
	void   bool

	boot, token string
	wrapper     int

	leader  int // the command's shell; 0 until the command is reached
	started string

	exited   bool
	exitCode int
	pumps    [2]int

	stop                   State // set only if the stop came before the exit
	dead, ended, forgotten bool

	living []int
}

// parseRecord reads only whole lines that end in " .", so a torn write is never taken for a result.
func parseRecord(text string) (record, error) {
	r := record{exists: text != ""}
	first := true
	for line := range strings.Lines(text) {
		body, whole := strings.CutSuffix(line, " .\n")
		words := strings.Split(body, " ")
		if whole && first {
			if err := r.readClaim(words); err != nil {
				return r, err
			}
		} else if whole {
			r.readEvent(words)
		}
		first = false
	}
	return r, nil
}

func (r *record) readClaim(words []string) error {
	if len(words) < 2 {
		return nil
	}
	if version := number(words[1]); version > journalVersion {
		return fmt.Errorf("the journal on the host has version %d, and this program reads up to %d; use a newer starter", version, journalVersion)
	}
	switch {
	case words[0] == "void" && len(words) == 2:
		r.void = true
	case words[0] == "claim" && len(words) == 7:
		r.boot, r.wrapper, r.token = words[2], number(words[3]), words[5]
	}
	return nil
}

func (r *record) readEvent(words []string) {
	switch kind := words[0]; {
	case kind == "pid" && len(words) == 3 && number(words[1]) > 1:
		r.leader, r.started = number(words[1]), words[2]
	case kind == "exit" && len(words) == 4 && min(number(words[1]), number(words[2]), number(words[3])) >= 0:
		r.exited, r.exitCode, r.pumps = true, number(words[1]), [2]int{number(words[2]), number(words[3])}
	case kind == "timeout" && r.stop == 0 && !r.exited:
		r.stop = TimedOut
	case kind == "stop" && r.stop == 0 && !r.exited:
		r.stop = Stopped
	case kind == "dead":
		r.dead = true
	case kind == "end":
		r.ended = true
	case kind == "forgotten":
		r.forgotten = true
	}
}

func (r *record) lives(pid int) bool { return slices.Contains(r.living, pid) }

// number is -1 for what is not one.
func number(word string) int {
	n, err := strconv.ParseUint(word, 10, 31)
	if err != nil {
		return -1
	}
	return int(n)
}

// A stream passes one output file to its writer: each byte once, up to the mark that the wrapper
// appends when the command has exited.
type stream struct {
	file   string
	writer io.Writer
	mark   []byte
	offset int64  // how much of the file has been taken
	held   []byte // the last of that, which may be the start of the mark
	ended  bool
	behind bool // the last fetch was full
}

func (s *stream) expect(token string) { s.mark = []byte("\x1eend " + token) }

// take accepts a part of the file that begins at position, which is not past the offset until the mark has come.
func (s *stream) take(position int64, data []byte) error {
	if s.ended || s.offset-position >= int64(len(data)) {
		return nil
	}
	data = data[s.offset-position:]
	s.offset += int64(len(data))
	if len(s.held) > 0 {
		data = append(s.held, data...)
	}
	var clean int
	clean, s.ended = beforeMark(data, s.mark)
	if s.held = nil; !s.ended {
		s.held = bytes.Clone(data[clean:])
	}
	return s.write(data[:clean])
}

// flush gives up waiting for the mark.
func (s *stream) flush() error {
	held := s.held
	s.held = nil
	return s.write(held)
}

func (s *stream) write(data []byte) error {
	if s.writer == nil || len(data) == 0 {
		return nil
	}
	if _, err := s.writer.Write(data); err != nil {
		// Not wrapped: whatever went wrong here, reconnecting does not mend it.
		return fmt.Errorf("cannot keep the command's output: %s", err.Error())
	}
	return nil
}

// A span is the blocks of a file that one fetch asks for. dd seeks on every system, but only to a
// whole block, so small blocks suit a trickle and large ones a backlog.
type span struct{ block, skip, count int64 }

func (s *stream) next() span {
	block, count := int64(512), int64(256)
	if s.behind {
		block = 64 << 10
	}
	if s.ended {
		count = 0
	}
	return span{block, s.offset / block, count}
}

func (s *stream) request(part span) string {
	if part.count == 0 {
		return "_end 0"
	}
	return fmt.Sprintf("_fetch %s %d %d %d", s.file, part.block, part.skip, part.count)
}

func (s *stream) receive(f *frame, part span) error {
	start := part.skip * part.block
	position := start
	buffer := make([]byte, min(8*part.block, 32<<10))
	for {
		n, err := f.Read(buffer)
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil && s.mark != nil {
			err = s.take(position, buffer[:n])
		}
		if err != nil {
			return err
		}
		position += int64(n)
	}
	s.behind = !s.ended && position-start >= part.block*part.count
	if f.status != "0" {
		return fmt.Errorf("dd could not read the command's output on the host (status %s)", excerpt(f.status))
	}
	return nil
}
