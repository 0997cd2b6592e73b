package plan

import (
	"io/fs"
	"time"

	"starter/internal/expr"
	"starter/internal/value"
)

// Action is what a step does: a pointer to one of the types in this file. Local paths come out
// of Eval absolute.
type Action interface {
	// read fills the action from the keys of its step.
	read(*stepReader)
}

// Command runs shell text on hosts.
type Command struct {
	Text  Shell
	Env   Field[map[string]string]
	Stdin Field[string]
	// LoginShell has the login user's own shell read the text, as in Bolt.
	LoginShell bool
}

// Script sends a local file to hosts and runs it.
type Script struct {
	File      Field[string]
	Arguments Field[[]string]
	Env       Field[map[string]string]
	Stdin     Field[string]
}

// Placement says where and how files land on a host.
type Placement struct {
	Destination, Owner Field[string]
	// Mode is 0 if not given. It may hold fs.ModeSetuid, fs.ModeSetgid and fs.ModeSticky.
	Mode  Field[fs.FileMode]
	Purge Field[bool]
	// AsMove puts a tree inside a destination that is a folder, as mv would, in place of merging the two.
	AsMove bool
}

// Upload sends a local file or tree to hosts.
type Upload struct {
	Source Field[string]
	Placement
}

// Template sends a local file to hosts after expr.Render has filled it for each.
type Template struct {
	Source Field[string]
	Placement
}

// Content writes text to a file on hosts.
type Content struct {
	Text Field[string]
	Placement
}

// Copy streams a file or tree from one host to others.
type Copy struct {
	Source Field[string]
	From   Field[[]string]
	Placement
}

// Download fetches a file or tree from hosts into a local folder.
type Download struct {
	Source, Destination Field[string]
}

// Wait pauses for a time or, if For is unset, until hosts answer over SSH.
type Wait struct {
	For Field[time.Duration]
}

// Reboot restarts hosts and waits for them. Command is unset for the default way.
type Reboot struct {
	Command Shell
}

// HTTP makes a request, from the worker or through hosts.
type HTTP struct {
	URL Field[string]
	// Method is in upper case: GET by default, or POST if there is a body.
	Method Field[string]
	// CA is PEM text or a local file's path.
	CA      Field[string]
	Headers Field[map[string]string]
	// Body goes as JSON unless it is a string.
	Body Field[value.Value]
}

// Terraform runs one operation on a configuration.
type Terraform struct {
	// Operation is apply, plan, destroy or output.
	Operation string
	// Dir is the plan's folder by default.
	Dir, Workspace    Field[string]
	Vars              Field[value.Fields]
	VarFiles, Replace Field[[]string]
	BackendConfig     Field[map[string]string]
	// AllowDestroy holds addresses or globs; `true` gives ["*"].
	AllowDestroy Field[[]string]
}

// Lookup fills a group with hosts from Terraform state.
type Lookup struct {
	// Dir is the plan's folder by default.
	Address, Dir, State, Workspace Field[string]
	BackendConfig                  Field[map[string]string]
	Group, Identity                string
	// Mapping is target_mapping, and may be null.
	Mapping value.Value
	// Config is Bolt config for the hosts found.
	Config     Field[value.Value]
	AllowEmpty Field[bool]
}

// Guard stops the run unless its condition holds.
type Guard struct {
	Condition *expr.Expr
	Message   Field[string]
}

// Eval computes a value.
type Eval struct {
	Expression *expr.Expr
}

// Message tells the operator something.
type Message struct {
	Text Field[string]
}

// Approve waits for the operator's consent.
type Approve struct {
	Question Field[string]
}

// Secret generates a value once per estate and keeps it.
type Secret struct {
	Name Field[string]
	// Format is password, hex, base64 or uuid.
	Format string
	// Length is the number of characters, 32 by default. A uuid has its own.
	Length int
}

// SubPlan runs another plan. Parameters gives what to pass to its Bind.
type SubPlan struct {
	Plan       *Plan
	Parameters Field[value.Fields]
}

// Group runs steps as one.
type Group struct {
	Steps []*Step
}
