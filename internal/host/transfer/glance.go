package transfer

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"starter/internal/base/shell"
	"starter/internal/host"
	"starter/internal/host/session"
)

const (
	// maxGlanced is the size up to which a file is compared by a glance.
	maxGlanced = 1 << 20
	// maxBatch keeps the paths of a batch within every system's limit on a command line.
	maxBatch = 100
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
			g.survey = v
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

// Has implements host.Host.
func (h *Host) Has(ctx context.Context, runAs string, files []host.File) ([]bool, error) {
	glances, inPlace := make([]*glance, len(files)), make([]bool, len(files))
	var asked []*glance
	for i, f := range files {
		if glances[i] = (&glance{source: f.Source, placement: f.Placement}); canGlance(glances[i].source, f.Placement) {
			asked = append(asked, glances[i])
		}
	}
	for batch := range slices.Chunk(asked, maxBatch) {
		if err := h.Use(ctx, runAs, func(s *session.Session) error { return takeGlances(ctx, s, batch...) }); err != nil {
			return nil, err
		}
	}
	for i, g := range glances {
		if g.survey != nil {
			c, err := planChanges(g.survey, g.source, g.placement.Mode, stagePrefix)
			inPlace[i] = err == nil && !c.any()
		}
	}
	return inPlace, nil
}
