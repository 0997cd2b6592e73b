// Package host says what can be done on a host, however it is reached. Package pool gives real hosts.
//
// Commands go through a journal on the host (docs/internals/journal.md), so that each starts at most once and
// outlives the connection. A context's end only detaches from a command; Job.Stop and Job.Deadline
// are what kill it. Everything here is safe for concurrent use.
package host

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net"
	"strings"
	"time"
)

// A Host runs commands and holds files. It is connected when it is first needed. Each method acts
// as the user runAs, or as the login user if that is empty.
type Host interface {
	// Connect makes one try at getting a shell. It costs nothing if there is one already. See
	// Retryable for its errors.
	Connect(ctx context.Context, runAs string) (Contact, error)
	// Drop closes the connection, so that the next call connects again. Running jobs reattach.
	Drop()
	// CheckCredentials fails if a login would have to ask a person. It connects to nothing.
	CheckCredentials() error
	// Dial opens a network connection from the host.
	Dial(ctx context.Context, network, address string) (net.Conn, error)

	// Run starts the job, unless it has been claimed already, and follows it to its end. It reconnects
	// and reattaches by itself. An error means that the outcome is still open: a later Run attaches.
	Run(ctx context.Context, job Job) (Outcome, error)
	// Forget says that the job's result is recorded. Its output is removed with the next request to the
	// host, or when the pool is closed. The claim stays, so the job can never start again.
	Forget(job Job)
	// Prune removes all that a run left in the user's journal. The run must never be resumed after it.
	Prune(ctx context.Context, runAs, run string) error
	// Exec runs a script that is safe to repeat, such as a check, with no journal. Output gets both of
	// its streams, and may be nil. If the connection is lost the script is run again, and output gets
	// that too. The end of ctx kills it.
	Exec(ctx context.Context, runAs, script string, output io.Writer) (exitCode int, err error)
	// ExecEach runs such scripts in order, in one round trip, and gives each exit code as it comes. It
	// does not try again: after an error, the rest are left unanswered.
	ExecEach(ctx context.Context, runAs string, scripts []string, untilFailure bool, ended func(index, exitCode int)) error
	// SetMark leaves a line of text beside the user's journal, for Contact.Marks. Prune does not remove
	// it; empty text does. See CheckMark.
	SetMark(ctx context.Context, runAs, name, text string) error

	// Upload makes the host have the source, and says whether that changed anything. Nothing is
	// installed until all of it has arrived. If the connection is lost it starts over.
	Upload(ctx context.Context, runAs string, source *Tree, p Placement) (changed bool, err error)
	// Has says of each file whether Upload would find nothing to change. It takes one round trip for
	// many. It does not try again, and may say no to a tree, a large file or an unusual path that is in place.
	Has(ctx context.Context, runAs string, files []File) ([]bool, error)
	// Download brings a file or a tree into localFolder, under its own name, and returns its path there.
	// Nothing is put in place until all has arrived, and whatever the host sends stays within the folder.
	Download(ctx context.Context, runAs, name, localFolder string) (localPath string, err error)
	// Copy is Upload with a path on another host of the same pool as the source.
	Copy(ctx context.Context, runAs string, from Host, fromRunAs, name string, p Placement) (changed bool, err error)
}

// Contact identifies the machine and boot that answered.
type Contact struct {
	BootID  string
	HostKey string // the key's SHA256 fingerprint, or a container's id; empty for localhost
	// Journal identifies the user's journal, for Job.Journal. One that is deleted and made again gets
	// another identity. It is empty if the journal could not be written.
	Journal string
	// Marks has what SetMark has left for this user, by name. It must not be changed.
	Marks map[string]string
	// Notices has the names of the marks that were Posted, by any user, at the time of the login. The value
	// is true for this user's own. It must not be changed.
	Notices map[string]bool
}

// Posted ends the text of a mark whose name all users of the host are to see. A
// mark with other text, or none, takes the notice of that name down, if the user is its owner or root.
const Posted = " posted"

// CheckMark refuses a mark that a host cannot hold.
func CheckMark(name, text string) error {
	const longest = 500
	if len(text) > longest || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return fmt.Errorf("the mark %q must be at most %d printable ASCII characters", name, longest)
	}
	return CheckName(name)
}

// A Placement says where a source goes. A file goes into a Destination that is a folder or ends in
// "/", and a tree's contents merge into it. What is new has the source's mode; what the host has
// already keeps its mode and owner, except as given here. A new folder inside a user's home belongs to
// that user, unless it is part of the source and Owner names another.
type Placement struct {
	Destination string
	Owner       string      // "user", "user:group" or ":group"
	Mode        fs.FileMode // for files, not folders; 0 is not given
	Purge       bool        // remove from a tree what the source lacks; refused for a home or a system folder

	// Verify, if set, is sh text that must succeed on each file whose content is to be written, before
	// any is installed. It gets the path of the staged file as $1. VerifyOutput gets what it prints.
	Verify       string
	VerifyOutput io.Writer

	Compare Comparison
	// Deleted, if set, gets the paths that Purge has removed. A folder's ends in "/".
	Deleted func(paths []string)
	// Version, if set, is shared by the copies of one source, and keeps them from differing.
	Version *Version
}

// A File is a source with its place.
type File struct {
	Source *Tree
	Placement
}

// A Pool holds the connections of one run.
type Pool interface {
	// Host does no I/O. Endpoints that differ only in Name share one Host.
	Host(Endpoint) Host
	// Close removes the output of forgotten jobs, and then closes every connection. Commands that are
	// still running go on. The error names the hosts on which output had to be left.
	Close() error
}

// Pins remembers the host key of each machine.
type Pins interface {
	Pin(machine string) (key string, found bool, err error)
	SetPin(machine, key string) error
}

// A Terminal is where a person can answer another program.
type Terminal interface {
	// Lend puts a process group in the foreground while use runs. Use gets a way to write to the screen.
	Lend(ctx context.Context, group int, use func(screen io.Writer)) error
}

// Options configures a Pool.
type Options struct {
	Pins Pins
	// Passphrase asks for an encrypted key's passphrase, one call at a time. Nil means that nobody can be asked.
	Passphrase func(keyFile string) (string, error)
	// Terminal is for a ProxyCommand that has a question. Nil means that nobody can be asked.
	Terminal Terminal
	// LocalJournal is the folder for the journal of localhost.
	LocalJournal string
	// MakeNoJournal keeps Connect from making a journal where there is none, for work that only looks.
	MakeNoJournal bool
	// KeepAlive is how often an idle connection is probed; four silent periods end it. The default is 5 s.
	KeepAlive time.Duration
	// Patience is how long work in progress waits for a lost host to return. The default is 5 min.
	Patience time.Duration
	// MaxConnections is how many hosts stay connected while idle. The default follows the open-file limit.
	MaxConnections int
}
