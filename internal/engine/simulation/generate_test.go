package simulation

import (
	"math/rand/v2"
	"slices"
)

// temporalShare is how many seeds there are for each that goes through the real workflow.
const temporalShare = 10

type generator struct {
	*rand.Rand
	lastID int
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

// maybe returns v with this chance, and otherwise its zero value.
func maybe[T any](g *generator, percent int, v T) (zero T) {
	if g.chance(percent) {
		return v
	}
	return zero
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

func (g *generator) newID() int {
	g.lastID++
	return g.lastID
}

func generate(seed uint64) scenario {
	const mostUnits = 30
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	s := scenario{Timing: seed, Temporal: seed%temporalShare == 0, FromState: g.chance(50)}
	for id := range 1 + g.IntN(3) {
		s.Hosts = append(s.Hosts, server{ID: id + 1, Groups: pick(g, "a", "a", "ab", "b")})
	}
	for !s.isValid() || len(s.tasks()) > mostUnits {
		g.lastID = 0
		s.Steps = g.list(0, surroundings{})
	}
	now, edited := s.estate, g.chance(80)
	for i := range 1 + g.IntN(5) {
		var r round
		for i > 0 && edited && g.chance(60) {
			change := g.edit(now)
			now, _ = now.edited(change)
			r.Edits = append(r.Edits, change)
		}
		s.Rounds = append(s.Rounds, g.befall(r, now))
	}
	if len(s.Rounds) > 2 && edited && g.chance(20) {
		at := 1 + g.IntN(len(s.Rounds)-2)
		later := at + 1 + g.IntN(len(s.Rounds)-at-1)
		s.Rounds[at].Edits = append(s.Rounds[at].Edits, edit{Do: backUpStore})
		s.Rounds[later].Edits = append(s.Rounds[later].Edits, edit{Do: restoreStore})
	}
	if len(s.Rounds) > 1 && slices.ContainsFunc(positions(&s.Steps), func(p position) bool { return p.step().Handler }) && g.chance(40) {
		at := 1 + g.IntN(len(s.Rounds)-1)
		s.Rounds[at].Edits = append(s.Rounds[at].Edits, edit{Do: startAfresh})
		for _, p := range positions(&s.Steps) {
			if p.step().Handler && g.chance(50) {
				s.Rounds[at].Edits = append(s.Rounds[at].Edits, edit{Do: rewriteFile, Step: p.step().OnChange})
			}
		}
	}
	return s
}

func (g *generator) list(depth int, outer surroundings) (list []step) {
	for range 1 + g.IntN(3-min(depth, 1)) {
		targets := ""
		if !outer.hasTargets || !outer.inBatch && g.chance(10) {
			targets = pick(g, "a", "a", "b")
		}
		command := func() step { return g.command(targets, outer) }
		switch kind := g.IntN(100); {
		case kind < 45-20*depth:
			list = append(list, g.group(depth, targets, outer))
		case kind < 60:
			drain, restore := command(), command()
			restore.Undoes, restore.Always, restore.OnBalancer = drain.ID, g.chance(85), drain.OnBalancer
			list = append(list, drain)
			for range 1 + g.IntN(2) {
				switch between := g.IntN(100); {
				case between < 25:
					list = append(list, g.reload(targets, outer)...)
				case between < 45 && depth < 3:
					list = append(list, g.group(depth, targets, outer))
				default:
					list = append(list, command())
				}
			}
			list = append(list, restore)
		case kind < 70:
			list = append(list, g.reload(targets, outer)...)
		case kind < 78:
			source, reader := command(), command()
			reader.Uses, reader.File = source.ID, g.chance(30)
			reader.OnBalancer = reader.OnBalancer && !reader.File
			list = append(list, source, reader)
		default:
			list = append(list, g.arranged(command(), outer, 10))
		}
	}
	return list
}

func (g *generator) command(targets string, outer surroundings) step {
	return step{
		ID: g.newID(), Targets: targets, Catch: g.chance(4), Retry: maybe(g, 10, 2), Idempotent: g.chance(8), OnBalancer: g.chance(15),
		Lock: maybe(g, 10, maybe(g, map[bool]int{false: 100}[outer.hasLock], pick(g, outerLock, innerLock))),
	}
}

// reload returns a file, and a command that is due when that has changed.
func (g *generator) reload(targets string, outer surroundings) []step {
	file, reload := step{ID: g.newID(), Targets: targets, File: true}, g.command(targets, outer)
	reload.OnChange, reload.Handler = file.ID, file.ID%3 != 0
	if g.chance(30) { // a series, which is compared ahead
		return []step{{ID: g.newID(), Targets: targets, File: true}, file, reload}
	}
	return []step{file, reload}
}

func (g *generator) group(depth int, targets string, outer surroundings) step {
	s := g.arranged(step{ID: g.newID(), Targets: targets, SubPlan: g.chance(25), Catch: g.chance(8), Lock: maybe(g, 12, outerLock)}, outer, 35)
	s.Steps = g.list(depth+1, surroundings{hasTargets: true, inBatch: outer.inBatch || s.Batch > 0, hasItem: (outer.hasItem || s.Items != "") && !s.SubPlan})
	return s
}

// arranged gives a step its place among the others, and with this chance each way of repeating.
func (g *generator) arranged(s step, outer surroundings, repeats int) step {
	s.Always, s.Beside, s.MaxFailures = g.chance(12), g.chance(20), maybe(g, 12, 1)
	s.Free, s.Batch = s.Beside && g.chance(30), maybe(g, repeats*3/2, pick(g, 1, 1, 2))
	if !outer.hasItem {
		s.Items = maybe(g, repeats*2/3, pick(g, "x", "xy", "xy"))
	}
	return s
}

func (g *generator) edit(e estate) edit {
	all := positions(&e.Steps)
	anyStep, anyHost := pick(g, all...).step().ID, pick(g, e.Hosts...).ID
	switch do := pick(g, renameHost, addHost, removeHost, turnHosts, renameStep, wrapStep, addStep, removeStep, swapSteps,
		changeInput, changeInput, addItem, removeItem, turnItems, replaceMachine, rebootMachine, askRedo); do {
	case turnHosts:
		return edit{Do: do}
	case addHost:
		return edit{Do: do, Host: 1 + g.IntN(len(e.Hosts)+1), Text: pick(g, "a", "ab", "b")}
	case renameHost, removeHost, replaceMachine, rebootMachine:
		return edit{Do: do, Host: anyHost}
	case wrapStep, addStep:
		return edit{Do: do, Step: anyStep, New: g.newID()}
	case addItem, removeItem, turnItems:
		if loops := slices.DeleteFunc(all, func(p position) bool { return p.step().Items == "" }); len(loops) > 0 {
			anyStep = pick(g, loops...).step().ID
		}
		return edit{Do: do, Step: anyStep, Text: maybe(g, map[verb]int{addItem: 100}[do], pick(g, "x", "z"))}
	default:
		return edit{Do: do, Step: anyStep}
	}
}

// befall adds the faults that an execution meets.
func (g *generator) befall(r round, e estate) round {
	tasks := e.tasks()
	anyTask := func() fault {
		t := pick(g, tasks...)
		return fault{Step: t.step, Host: maybe(g, 75, t.host), Once: g.chance(25)}
	}
	r.Pause, r.Answer = maybe(g, 40, pick(g, 1, 60)), g.IntN(2)
	for g.chance(50) {
		r.Fail = append(r.Fail, anyTask())
	}
	for g.chance(35) {
		r.Block = append(r.Block, anyTask())
	}
	const writesPerTask = 6
	switch anyWrite := 1 + g.IntN(writesPerTask*len(tasks)+2); {
	case g.chance(60):
		r.Kill, r.Survives = anyWrite, maybe(g, 50, pick(g, 100, g.IntN(100)))
	case g.chance(25):
		r.Cancel, r.Force = anyWrite, g.chance(40)
	case r.Fail == nil:
		r.Fail = []fault{anyTask()}
	}
	return r
}
