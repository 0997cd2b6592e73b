package host

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"
)

// maxJobSize bounds a job's text, environment and input together, which the host's shell holds in memory.
const maxJobSize = 64 << 20

// A Job is one attempt at a command. Run and Key name its claim: of all the calls of Run with
// those, from any process, at most one starts the command.
type Job struct {
	Run, Key string // letters, digits, "-" and "_"
	RunAs    string
	// BootID is the boot that was recorded before dispatch. The job never starts under another.
	BootID string
	// Journal is the Contact.Journal that was recorded before dispatch. If the job has no record, only
	// that same journal can show that it never started; otherwise it is Unknown, and is not started.
	Journal string
	// Fresh says that no earlier call, in any process, can have sent the job. A reboot that is
	// noticed before it is sent then gives NeverStarted, in place of Unknown.
	Fresh bool
	// AttachOnly never starts the job. If nobody has claimed it, nobody ever can.
	AttachOnly bool

	Script  string   // sh text
	Program *Program // in place of Script
	Env     map[string]string
	Stdin   []byte
	Dir     string

	// Deadline and Stop each kill the command's processes, and confirm that they are dead. The host
	// enforces the deadline even if nobody is attached. Once either is due, Run gives up on a host
	// that stays silent for a few seconds.
	Deadline time.Time
	Stop     <-chan struct{}

	// Stdout and Stderr get the output from its beginning, each byte once, as it is written.
	// They and Notice may be nil.
	Stdout, Stderr io.Writer
	Notice         func(string)
}

// A Program is a script file, or a binary, that is put on the host for one job.
type Program struct {
	Name      string
	Content   []byte
	Arguments []string
}

// State is how a job ended.
type State int

// The states.
const (
	Exited State = iota + 1
	TimedOut
	Stopped
	Unknown      // it may have run, in whole or in part, or its output is incomplete
	NeverStarted // and under this claim it never will
)

func (s State) String() string {
	return [...]string{"open", "exited", "timed out", "stopped", "unknown", "never started"}[s]
}

// An Outcome is final. ExitCode is valid for Exited, and is 128 plus the signal for a killed command.
type Outcome struct {
	State    State
	ExitCode int
	Reason   string
}

var nameCharacters = regexp.MustCompile(`^[\w-]+$`)

// CheckName accepts what may be part of a file name in the journal.
func CheckName(name string) error {
	if len(name) > 200 || !nameCharacters.MatchString(name) {
		return fmt.Errorf("%q cannot name a file of the journal", name)
	}
	return nil
}

// Name is the stem of the job's files in the journal.
func (j *Job) Name() (string, error) {
	return j.Run + "." + j.Key, errors.Join(CheckName(j.Run), CheckName(j.Key))
}

// Due is Stopped or TimedOut if the job is to be killed now, and otherwise zero.
func (j *Job) Due() State {
	select {
	case <-j.Stop:
		return Stopped
	default:
	}
	if !j.Deadline.IsZero() && !time.Now().Before(j.Deadline) {
		return TimedOut
	}
	return 0
}

// Check refuses what no shell can be given. It never quotes a value, which may be a secret.
func (j *Job) Check() error {
	texts, size := []string{j.Script, j.Dir}, len(j.Stdin)
	for name, value := range j.Env {
		if CheckName(name) != nil || strings.Contains(name, "-") || name[0] <= '9' {
			return fmt.Errorf("%q is not a name for an environment variable; use letters, digits and _, with no digit first", name)
		}
		texts = append(texts, value)
	}
	if j.Program != nil {
		texts, size = append(texts, j.Program.Arguments...), size+len(j.Program.Content)
	}
	for _, text := range texts {
		if size += len(text); strings.Contains(text, "\x00") {
			return errors.New("a command, argument or environment variable cannot hold a NUL byte; pass such data through stdin")
		}
	}
	if size > maxJobSize {
		return fmt.Errorf("a command with its input may be %d MB at most; upload the data as a file", maxJobSize>>20)
	}
	return nil
}
