package transfer

import (
	"context"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"starter/internal/base/shell"
	"starter/internal/host"
	"starter/internal/host/session"
)

const (
	// maxGlanced is the size up to which a file is compared by a glance.
	maxGlanced = 1 << 20
	// maxBatch keeps the paths of a batch within every system's limit on a command line.
	maxBatch = 100
	// gathering is how long a batch waits for the answer to the one before it.
	gathering = 10 * time.Millisecond
)

// A glance is a survey of one small file. It takes one round trip, and many share two processes.
type glance struct {
	source    *host.Tree
	placement host.Placement
	survey    *survey // nil if the case needs takeSurvey
}

func canGlance(source *host.Tree, p host.Placement) bool {
	file := source.Entries[0]
	return file.IsFile() && file.Size <= maxGlanced && p.Destination != "" && !strings.HasSuffix(p.Destination, "/") &&
		!strings.Contains("/"+p.Destination+"/", "/../") && !strings.ContainsAny(p.Destination+p.Owner, "\x00\n")
}

func takeGlances(ctx context.Context, s *session.Session, glances ...*glance) error {
	reply, err := s.Call(ctx, glanceRequest(s, glances...))
	if err == nil {
		readGlances(s, reply, glances...)
	}
	return err
}

func glanceRequest(s *session.Session, glances ...*glance) string {
	// Names cost a lookup for each file.
	request := "_glance %f:%u:%g:%s:%h::"
	if slices.ContainsFunc(glances, func(g *glance) bool { return g.placement.Owner != "" }) {
		request = "_glance %f:%u:%g:%s:%h:%U:%G"
	}
	for _, g := range glances {
		request += " " + shell.Quote(s.Absolute(g.placement.Destination))
	}
	return request
}

// readGlances sets the survey of each glance for which the reply of _glance says enough.
func readGlances(s *session.Session, reply string, glances ...*glance) {
	lines := strings.Split(reply, "\n")
	letters, files := lines[0], strings.Count(lines[0], "f")
	if len(letters) != len(glances) || len(lines) <= files {
		return
	}
	stats, sums := lines[1:], readHashes(lines[1+files:])
	for i, g := range glances {
		destination := s.Absolute(g.placement.Destination)
		v := &survey{base: path.Dir(destination), root: path.Base(destination), owner: nobodyInParticular, existing: map[string]host.Entry{}}
		switch letters[i] {
		case 'm':
			// Only a comparison can do without the owner's numbers.
			if g.placement.Compare.Only || g.placement.Owner == "" {
				g.survey = v
			}
		case 'f':
			f := strings.Split(stats[0], ":")
			mode, unreadable := strconv.ParseUint(f[0], 16, 32)
			// There are no sums unless every file had its stat.
			if stats = stats[1:]; len(f) != 7 || unreadable != nil || sums[destination] == "" {
				continue
			}
			old := host.Entry{Name: v.root, Mode: uint32(mode), UID: session.Number(f[1]), GID: session.Number(f[2]), Size: int64(session.Number(f[3])), Links: session.Number(f[4])}
			old.Sum = sums[destination]
			// The owner that is asked for needs no lookup if the file has it.
			user, group, _ := strings.Cut(g.placement.Owner, ":")
			if v.existing[v.root] = old; slices.Contains([]string{"", f[1], f[5]}, user) && slices.Contains([]string{"", f[2], f[6]}, group) {
				g.survey = v
			}
		}
	}
}

// A batch is the glances that go in one request.
type batch struct {
	glances []*glance
	done    chan struct{}
	err     error
}

// A queue forms one user's batches. A glance goes at once if no batch is unanswered, and so never waits when alone.
type queue struct {
	mu         sync.Mutex
	open, sent *batch
}

// glance adds g to the next batch, and returns once that is answered. The first of a batch sends it.
func (h *Host) glance(ctx context.Context, runAs string, g *glance) error {
	q := h.queues.Obtain(runAs, func() *queue { return new(queue) })
	q.mu.Lock()
	first := q.open == nil || len(q.open.glances) == maxBatch
	if first {
		q.open = &batch{done: make(chan struct{})}
	}
	b, previous := q.open, q.sent
	b.glances = append(b.glances, g)
	q.mu.Unlock()
	if !first {
		select {
		case <-b.done:
			return b.err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if previous != nil {
		select {
		case <-previous.done:
		case <-time.After(gathering):
		}
	}
	defer close(b.done)
	q.mu.Lock()
	if q.sent = b; q.open == b {
		q.open = nil
	}
	q.mu.Unlock()
	b.err = h.Use(ctx, runAs, func(s *session.Session) error { return takeGlances(ctx, s, b.glances...) })
	if b.err != nil && ctx.Err() != nil { // the others try again
		b.err = host.Unreachable(errors.New("the comparison was given up"))
	}
	return b.err
}
