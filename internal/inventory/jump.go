package inventory

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// routeThroughMachine makes a proxyjump that names a machine from a state mean that machine, with
// its own address, login and pinned host key. behind lists the targets that are reached through t.
func (f *Fleet) routeThroughMachine(ctx context.Context, x *index, t *Target, behind ...string) error {
	name := x.canonical(t.Endpoint.ProxyJump)
	if h := x.hosts[name]; h == nil || h.seen == nil || t.Err != nil {
		return nil
	}
	// A setting for all hosts also reaches the jump host itself.
	if t.Endpoint.ProxyJump = ""; name == t.Name {
		return nil
	}
	if behind = append(behind, t.Name); slices.Contains(behind, name) {
		t.Err = fmt.Errorf("the jump hosts lead round in a circle: %s, %s", strings.Join(behind, ", "), name)
		return nil
	}
	jump, err := f.build(ctx, x, name)
	if err == nil {
		err = f.routeThroughMachine(ctx, x, jump, behind...)
	}
	if err != nil {
		return err
	}
	t.Endpoint.Through, t.Err, t.Secrets = &jump.Endpoint, jump.Err, slices.Concat(t.Secrets, jump.Secrets)
	return nil
}
