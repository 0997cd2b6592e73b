package bench_test

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// A contender runs no further round once it has had this much time.
const allowance = 6 * time.Second

var (
	maxRounds = flag.Int("rounds", 11, "the most runs of each contender")
	withPeers = flag.Bool("peers", true, "time the other tools too")
	leftOut   = flag.String("without", "", "leave out the peers whose names start with this")
)

// A contender is one way to do a job.
type contender struct {
	name string
	// commands are started together, and timed until the last has ended.
	commands func() []*exec.Cmd
	exit     int
	// before readies each run and after cleans up, both off the clock.
	before, after func()
	// check fails unless the work was done. It gets what the commands printed on stdout.
	check func(printed string)
	// peer is set for all but starter.
	peer bool
	// warm gives it one run before the first that counts.
	warm bool
	// rival names an earlier contender. This one is stopped once it has taken longer than that.
	rival string
}

// adapted changes each command of c before it starts.
func adapted(c contender, change func(*exec.Cmd)) contender {
	plain := c.commands
	c.commands = func() []*exec.Cmd {
		commands := plain()
		for _, command := range commands {
			change(command)
		}
		return commands
	}
	return c
}

// A lap is what one run cost.
type lap struct {
	wall, cpu, hostsCPU time.Duration
	megabytes           int // the first process's peak, as last seen
	stopped             bool
}

// race runs the contenders in turn, round after round, so that a drift in the machine's speed
// touches all alike. It prints and returns the median lap of each. Ratios are to the first.
func (a *arena) race(title string, contenders ...contender) []lap {
	contenders = slices.DeleteFunc(contenders, func(c contender) bool {
		return c.peer && (!measuring || !*withPeers || *leftOut != "" && strings.HasPrefix(c.name, *leftOut))
	})
	laps, spent := map[string][]lap{}, map[string]time.Duration{}
	for round := range sized(*maxRounds, 1) {
		for _, c := range contenders {
			if round == 0 && c.warm && measuring {
				a.time(c, 0)
			}
			if round == 0 || spent[c.name] < allowance && (c.rival == "" || !laps[c.name][0].stopped) || !c.peer && round < 3 {
				began := time.Now()
				laps[c.name] = append(laps[c.name], a.time(c, median(laps[c.rival]).wall))
				spent[c.name] += time.Since(began)
			}
		}
	}
	table := title + "\n\n| | Median | Ratio | Range | Runs | Own CPU | Hosts' CPU | Memory |\n|---|--:|--:|--:|--:|--:|--:|--:|"
	var medians []lap
	for _, c := range contenders {
		all := laps[c.name]
		m := median(all)
		medians = append(medians, m)
		over := ""
		if m.stopped {
			over = "over "
		}
		table += fmt.Sprintf("\n| %s | %s%.3f s | %[2]s%.2[4]f | %.3f–%.3f | %d | %.2f s | %.2f s | %d MB |", c.name, over, m.wall.Seconds(),
			ratio(m.wall, medians[0].wall), all[0].wall.Seconds(), all[len(all)-1].wall.Seconds(), len(all), m.cpu.Seconds(), m.hostsCPU.Seconds(), m.megabytes)
	}
	figure("%s", table)
	return medians
}

// median sorts the laps.
func median(laps []lap) lap {
	if len(laps) == 0 {
		return lap{}
	}
	slices.SortFunc(laps, func(a, b lap) int { return cmp.Compare(a.wall, b.wall) })
	return laps[len(laps)/2]
}

// time runs a contender once, and stops it at limit unless that is zero.
func (a *arena) time(c contender, limit time.Duration) (l lap) {
	if c.before != nil {
		c.before()
	}
	commands := c.commands()
	stdout, stderr := make([]bytes.Buffer, len(commands)), make([]bytes.Buffer, len(commands))
	if measuring {
		syscall.Sync() // so that nobody waits for the writes of the one before
	}
	hostsBefore, began := a.hostsCPU(), time.Now()
	var stopped atomic.Bool
	for i, command := range commands {
		command.Stdout, command.Stderr = &stdout[i], &stderr[i]
		command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		a.must(command.Start())
		if limit > 0 {
			defer time.AfterFunc(limit, func() {
				stopped.Store(true)
				_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
			}).Stop()
		}
	}
	peak := watchMemory(commands[0].Process.Pid)
	var errs []error
	for i, command := range commands {
		if err := command.Wait(); command.ProcessState.ExitCode() != c.exit {
			errs = append(errs, errors.Join(fmt.Errorf("%s:\n%.2000s\n%.2000s", command, &stdout[i], &stderr[i]), err))
		}
		l.cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	}
	l.wall, l.stopped, l.megabytes = time.Since(began), stopped.Load(), peak()
	if c.after != nil {
		c.after()
	}
	time.Sleep(sized(100*time.Millisecond, 0)) // for the hosts' sessions to end, and the daemon to settle
	l.hostsCPU = max(a.hostsCPU()-hostsBefore, 0)
	if !l.stopped {
		a.must(errors.Join(errs...))
		var printed bytes.Buffer
		for i := range stdout {
			printed.Write(stdout[i].Bytes())
		}
		c.check(printed.String())
	}
	return l
}

// watchMemory samples a process's high-water mark. That of rusage would include this process's own.
func watchMemory(pid int) (stop func() (megabytes int)) {
	peak := make(chan int)
	go func() {
		for kilobytes := 0; ; {
			select {
			case peak <- kilobytes >> 10:
				return
			case <-time.After(20 * time.Millisecond):
				status, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/status")) // it may have ended
				_, rest, _ := strings.Cut(string(status), "VmHWM:")
				_, _ = fmt.Sscan(rest, &kilobytes)
			}
		}
	}()
	return func() int { return <-peak }
}

// growth races a job against itself at ten times the size. The ratio must not pass 10.
func (a *arena) growth(title, unit string, usual int, at func(size int) contender) []lap {
	var contenders []contender
	for _, size := range sized([]int{usual, 10 * usual}, []int{2}) {
		c := at(size)
		c.name = fmt.Sprint(size, " ", unit)
		contenders = append(contenders, c)
	}
	return a.race(title, contenders...)
}
