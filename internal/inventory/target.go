package inventory

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"starter/internal/remote"
	"starter/internal/value"
)

// Target is a host with all its settings merged.
type Target struct {
	// Name and URI hold no password.
	Name, URI   string
	RunAs       string
	Vars, Facts value.Fields
	Features    []string
	Endpoint    remote.Endpoint
	// Secrets are its passwords, key data and sensitive attributes.
	Secrets []string
	// Err says why it cannot be reached, such as a transport that we lack. The rest is still usable as data.
	Err error
}

// Value is what an expression sees.
func (t *Target) Value() value.Value {
	return value.Map(value.Fields{
		"name": value.String(t.Name), "uri": value.String(t.URI), "host": value.String(t.Endpoint.Host),
		"vars": value.Map(t.Vars), "facts": value.Map(t.Facts), "machine": value.String(t.Endpoint.Machine),
	})
}

// data is the merged data of some groups or entries.
type data struct {
	vars, facts value.Fields
	features    []string
	configs     []*node // strongest first, and resolved option by option
}

func (f *Fleet) targets(ctx context.Context, x *index, words []string) ([]*Target, error) {
	names := make([]string, len(words))
	for i, word := range words {
		names[i] = x.canonical(word)
	}
	names = unique(names)
	targets := make([]*Target, len(names))
	for i, name := range names {
		if x.targets[name] == nil {
			target, err := f.build(ctx, x, name)
			if err != nil {
				return nil, err
			}
			x.targets[name] = target
		}
		targets[i] = x.targets[name]
	}
	return targets, nil
}

func (f *Fleet) build(ctx context.Context, x *index, name string) (*Target, error) {
	h := x.hosts[name]
	if h == nil {
		h = &host{mentions: []mention{{cmp.Or(f.adHoc[name], &entry{name: name, uri: name, bare: true}), f.inventory.root}}}
	}
	merged, err := f.groupData(ctx, x, h.groups)
	if err != nil {
		return nil, err
	}
	t := &Target{Name: name, Endpoint: remote.Endpoint{Name: name}}
	var own, outdated []*node
	var address string
	var previous mention
	for _, m := range h.mentions {
		t.Secrets = append(t.Secrets, m.secrets...)
		if h.outdates(m.entry) {
			outdated = append(outdated, m.data...)
			continue
		}
		// Bolt drops a second definition in one group. Here a lookup may add to a definition in the file.
		if previous.group == m.group && m.machine == "" || m.bare && previous.entry != nil {
			continue
		}
		previous = m
		own = append(own, m.data...)
		address = cmp.Or(m.uri, address) // In Bolt the weakest entry's URI wins.
	}
	own = append(own, outdated...)
	if h.seen != nil {
		t.Endpoint.Machine, address = h.seen.machine, cmp.Or(h.seen.uri, address)
	}
	if merged, err = f.overlay(ctx, merged, own); err != nil {
		return nil, err
	}
	t.URI, t.Vars, t.Facts, t.Features = withoutPassword(address), merged.vars, merged.facts, merged.features
	t.Err = f.resolver.configure(ctx, t, address, merged.configs, own)
	t.Secrets = slices.DeleteFunc(unique(append(t.Secrets, f.resolver.secrets...)), func(secret string) bool { return secret == "" })
	return t, ctx.Err()
}

// groupData merges the groups and all above them, once for all the hosts that are in just those.
func (f *Fleet) groupData(ctx context.Context, x *index, groups []*group) (*data, error) {
	byRank := map[int]*group{f.inventory.root.rank: f.inventory.root}
	for _, g := range groups {
		for ; g != nil; g = g.parent {
			byRank[g.rank] = g
		}
	}
	ranks := slices.Sorted(maps.Keys(byRank))
	key := fmt.Sprint(ranks)
	if x.shared[key] != nil {
		return x.shared[key], nil
	}
	layers := make([]*node, len(ranks))
	for i, rank := range ranks {
		layers[i] = byRank[rank].data
	}
	merged, err := f.overlay(ctx, &data{}, layers)
	x.shared[key] = merged
	return merged, err
}

// overlay lays layers, which come strongest first, over base. Vars merge by key, and facts at every depth.
func (f *Fleet) overlay(ctx context.Context, base *data, layers []*node) (*data, error) {
	merged := *base
	for _, layer := range slices.Backward(layers) {
		vars, err := f.resolver.fields(ctx, layer, "vars")
		if err != nil {
			return nil, err
		}
		facts, err := f.resolver.fields(ctx, layer, "facts")
		if err != nil {
			return nil, err
		}
		features, err := f.resolver.deep(ctx, layer.get("features"))
		if err != nil {
			return nil, err
		}
		if len(vars) > 0 {
			weaker := merged.vars
			merged.vars = make(value.Fields, len(weaker)+len(vars))
			maps.Copy(merged.vars, weaker)
			maps.Copy(merged.vars, vars)
		}
		if len(facts) > 0 {
			merged.facts = value.Merge(value.Map(merged.facts), value.Map(facts)).Map()
		}
		for _, feature := range features.flat() {
			if !slices.Contains(merged.features, feature.text) {
				merged.features = append(slices.Clip(merged.features), feature.text)
			}
		}
		if config := layer.get("config"); config != nil {
			merged.configs = append([]*node{config}, merged.configs...)
		}
	}
	return &merged, nil
}

func (r *resolver) fields(ctx context.Context, layer *node, key string) (value.Fields, error) {
	resolved, err := r.deep(ctx, layer.get(key))
	if err == nil && resolved != nil && !resolved.is(value.KindMap) {
		err = resolved.wrong(key, "a map")
	}
	return resolved.value().Map(), err
}
