package simulation

import (
	"slices"
	"strings"
)

// edit is something that happens between two executions. One that does not fit the estate is left out.
type edit struct {
	Do   verb `yaml:"do"`
	Step int  `yaml:"step,omitempty"`
	Host int  `yaml:"host,omitempty"`
	// New is the ID of a step that it adds, and Text the letter of an item or those of groups.
	New  int    `yaml:"new,omitempty"`
	Text string `yaml:"text,omitempty"`
}

type verb string

const (
	renameHost verb = "rename host"
	addHost    verb = "add host" // at the front; for a host that is there, it changes the groups
	removeHost verb = "remove host"
	turnHosts  verb = "reverse hosts"

	renameStep  verb = "rename step"
	wrapStep    verb = "move into group"
	addStep     verb = "add step"
	removeStep  verb = "remove step"
	swapSteps   verb = "swap steps"
	changeInput verb = "change input"
	rewriteFile verb = "rewrite file step"

	addItem    verb = "add item"
	removeItem verb = "remove item"
	turnItems  verb = "reverse items"

	// These leave the files as they are.
	replaceMachine verb = "replace machine"
	rebootMachine  verb = "reboot machine"
	backUpStore    verb = "back up store"
	restoreStore   verb = "restore store"
	askRedo        verb = "redo"
	// startAfresh gives the run up for a new one, from an empty store.
	startAfresh verb = "new run"
)

// edited returns the estate after an edit of its files, and whether the edit fits.
func (e estate) edited(change edit) (estate, bool) {
	next := e.clone()
	if (next.editHosts(change) || next.editSteps(change)) && next.isValid() {
		return next, true
	}
	return e, false
}

func (e *estate) editHosts(change edit) bool {
	at := slices.IndexFunc(e.Hosts, func(h server) bool { return h.ID == change.Host })
	switch {
	case change.Do == turnHosts:
		slices.Reverse(e.Hosts)
	case change.Do == addHost && at < 0:
		e.Hosts = slices.Insert(e.Hosts, 0, server{ID: change.Host, Groups: change.Text})
	case at < 0:
		return false
	case change.Do == addHost:
		e.Hosts[at].Groups = change.Text
	case change.Do == removeHost:
		e.Hosts[at].Groups = ""
	case change.Do == renameHost:
		e.Hosts[at].Renames++
	default:
		return false
	}
	return true
}

func (e *estate) editSteps(change edit) bool {
	all := positions(&e.Steps)
	found := slices.IndexFunc(all, func(p position) bool { return p.step().ID == change.Step })
	if found < 0 {
		return false
	}
	p := all[found]
	switch s := p.step(); {
	case change.Do == renameStep:
		s.Renames++
	case change.Do == rewriteFile && s.File:
		s.Renames, s.Rewrites = s.Renames+1, s.Rewrites+1
	case change.Do == changeInput && s.Steps == nil:
		s.Version++
	case change.Do == wrapStep:
		inner := *s
		inner.Beside, inner.Free, inner.Always = false, false, false
		*s = step{ID: change.New, Beside: s.Beside, Free: s.Free, Always: s.Always, Steps: []step{inner}}
	case change.Do == addStep:
		*p.list = slices.Insert(*p.list, p.at, step{ID: change.New, Targets: s.Targets})
	case change.Do == removeStep:
		*p.list = slices.DeleteFunc(*p.list, func(other step) bool {
			return slices.Contains([]int{other.ID, other.Undoes, other.OnChange, other.Uses}, change.Step)
		})
	case change.Do == swapSteps && p.at > 0:
		*s, (*p.list)[p.at-1] = (*p.list)[p.at-1], *s
	case change.Do == addItem && s.Items != "" && !strings.Contains(s.Items, change.Text):
		s.Items = change.Text + s.Items
	case change.Do == removeItem && len(s.Items) > 1:
		s.Items = s.Items[1:]
	case change.Do == turnItems && len(s.Items) > 1:
		items := []byte(s.Items)
		slices.Reverse(items)
		s.Items = string(items)
	default:
		return false
	}
	return true
}
