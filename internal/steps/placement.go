package steps

import (
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/host"
	"starter/internal/plan"
	"starter/internal/plan/expr"
)

// Placement is the keys that say where and how files land on a host.
type Placement struct {
	Destination, Owner plan.Field[string]
	// Mode is 0 if not given. It may hold fs.ModeSetuid, fs.ModeSetgid and fs.ModeSticky.
	Mode   plan.Field[fs.FileMode]
	Purge  plan.Field[bool]
	Verify plan.Shell
}

// asMode takes no integer from an expression: 420 could mean 0420 or 0644.
var asMode = plan.Parsed("an octal mode above 0, such as 0644, as a string if computed", plan.TextKinds, func(text string) (fs.FileMode, bool) {
	bits, err := strconv.ParseUint(strings.TrimPrefix(text, "0o"), 8, 12)
	mode := fs.FileMode(bits) & fs.ModePerm
	for bit, flag := range map[uint64]fs.FileMode{0o4000: fs.ModeSetuid, 0o2000: fs.ModeSetgid, 0o1000: fs.ModeSticky} {
		if bits&bit != 0 {
			mode |= flag
		}
	}
	return mode, err == nil && bits != 0
})

// readPlacement takes `purge` only for a step that can place a tree.
func readPlacement(r *plan.Reader, tree bool) (p Placement) {
	p.Destination = plan.Key(r, "destination", plan.AsPlainPath.Required())
	p.Owner, p.Mode = plan.Key(r, "owner", plan.AsName), plan.Key(r, "mode", asMode)
	p.Verify = r.Shell("verify")
	// A command such as `nginx -t` would approve the new file on the strength of the old one.
	if verify := r.Node("verify"); verify != nil && verify.Text() != "" && !mayReadArgument.MatchString(verify.Text()) {
		r.Problems().Add(verify.Pos, `"verify" does not read the new file, which is not yet in its place`, `give the command "$1", as in haproxy -c -f "$1"`)
	}
	if tree {
		p.Purge = plan.Key(r, "purge", plan.AsBool)
		if _, known := p.Destination.Known(); !known && p.Destination.IsSet() {
			p.Destination = wholeIfPurged(p, strings.HasSuffix(r.Node("destination").Text(), "/"))
		}
	}
	return p
}

var mayReadArgument = regexp.MustCompile(`\$\{?[1@*{]`)

// wholeIfPurged refuses a computed destination in which a value seems to be missing. With an empty
// value, /srv/apps/${{ params.app }} is the folder of every app.
func wholeIfPurged(p Placement, writtenWithSlash bool) plan.Field[string] {
	return plan.Computed(func(scope expr.Scope) (string, error) {
		k := &keys{scope: scope}
		destination, purge := get(k, p.Destination), get(k, p.Purge)
		if k.err == nil && purge && lacksAPart(destination, writtenWithSlash) {
			return "", diag.Problem{
				Pos:    p.Destination.Pos(),
				Cause:  fmt.Sprintf("the destination comes out as %q, in which a part is empty, . or .., so purge is refused", destination),
				Remedy: "check the values that it is made from; none may be empty or end in /",
			}
		}
		return destination, k.err
	})
}

// lacksAPart reports whether a part of a path is empty, . or .., as it is when a value has gone missing.
func lacksAPart(path string, writtenWithSlash bool) bool {
	below := strings.TrimPrefix(strings.TrimPrefix(path, "./"), "/")
	if writtenWithSlash {
		below = strings.TrimSuffix(below, "/")
	}
	return !fs.ValidPath(strings.ToValidUTF8(below, "?")) || below == "."
}

func (p Placement) eval(k *keys) host.Placement {
	return host.Placement{Destination: get(k, p.Destination), Owner: get(k, p.Owner), Mode: get(k, p.Mode), Purge: get(k, p.Purge), Verify: get(k, p.Verify)}
}

// placementInput is spelled out, so that fingerprints in stored runs outlast changes to the type.
// Verify is left out, since it does not change what a host ends up with.
func placementInput(p host.Placement) string {
	return fmt.Sprintf("%q %q %d %t", p.Destination, p.Owner, p.Mode, p.Purge)
}
