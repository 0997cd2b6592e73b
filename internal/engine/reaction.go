package engine

import (
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// This file has what on_change means for one unit: of a handler, or of a step inside a group that is one.

// reaction is why a unit is due.
type reaction struct {
	// own is nil unless the unit's step is a handler itself.
	own *due
	// seq is the place of the latest change that it reacts to.
	seq ledger.Seq
}

// awaitsChange reports whether the unit is left out because a handler has nothing to react to. Work
// that has been tried is judged as any other is, and what undoes a step always follows it.
func (u *unit) awaitsChange() (bool, error) {
	s, tried, awaits := u.step, u.work().Tried(), false
	ownHosts := u.target == nil
	for h := s; h != nil; h, ownHosts = h.parent, ownHosts || h.Targets.IsSet() {
		if !h.isHandler() {
			continue
		}
		var d *due
		switch {
		case h == s && u.target == nil:
			continue
		case h == s:
			d = &due{}
			d.find(s, u.target, func(cause error) { u.mark(outline.Running, "waiting to connect: "+cause.Error()) })
			u.reaction.own = d
		case ownHosts && h.block.dues.seq == 0:
			d = &due{err: h.block.dues.doubt}
		case ownHosts:
			d = &due{seq: h.block.dues.seq}
		default:
			d = h.block.dues.on[u.Target]
		}
		if d.err != nil && !u.work().Open() && (h == s || !tried && s.undoes == h.undoes) {
			return false, d.err
		}
		u.reaction.seq, awaits = max(u.reaction.seq, d.seq), awaits || d.seq == 0 && !tried && s.undoes == h.undoes
	}
	return awaits, nil
}

// concludeReaction pays what the unit owed if it has succeeded. Otherwise the groups round it go on owing.
func (u *unit) concludeReaction() {
	s, work := u.step, u.work()
	status, _ := work.Standing()
	if d := u.reaction.own; d != nil && d.err == nil && work.Finished() && status.Done() && (work.DoneSince() > d.seq || work.Adopted && work.Ended > d.seq) {
		d.pay(s, u.Target)
	}
	if status.Done() && (work.Finished() || !s.decisions(u.Target).Skipped() && !s.tolerance.dropped(u.Target, s.forgivenSeq)) {
		return
	}
	ownHosts := u.target == nil
	for h := s; h.parent != nil && (status != outline.Failed || !h.CatchErrors); h = h.parent {
		dues := h.parent.block.dues.on
		if ownHosts = ownHosts || h.Targets.IsSet(); ownHosts {
			for _, d := range dues {
				d.unmet.Store(true)
			}
		} else if d := dues[u.Target]; d != nil {
			d.unmet.Store(true)
		}
	}
}

// leaveUnmet has the groups round s go on owing, since a partial run does not do all of s.
func (s *Step) leaveUnmet() {
	for outer := s.parent; outer != nil; outer = outer.parent {
		for _, d := range outer.block.dues.on {
			d.unmet.Store(true)
		}
	}
}
