package inventory

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"starter/internal/diag"
	"starter/internal/tfstate"
	"starter/internal/value"
)

// Fleet is one run's view of an inventory: the file, with what has been looked up so far.
// It is safe for concurrent use. Its calls, and so its Finder's, happen one at a time.
type Fleet struct {
	inventory *Inventory

	mutex    sync.Mutex
	resolver *resolver
	parts    map[*group][]*part  // nil until sources are expanded
	filled   map[string]*filling // by group
	adHoc    map[string]*entry
	index    *index // nil when any of the above has changed
}

// A part is what has come of a source, or of one item that it stood for.
type part struct {
	pos     diag.Pos
	lookup  *lookup // nil if Terraform has no part in it
	done    bool
	entries []*entry
	err     error
}

// A filling is what lookup steps have put in one group.
type filling struct {
	group *group
	by    map[string][]*entry
}

// Open starts a view in which nothing has been looked up.
func (inv *Inventory) Open(find Finder) *Fleet {
	return &Fleet{inventory: inv, resolver: newResolver(inv.dir, find), filled: map[string]*filling{}, adHoc: map[string]*entry{}}
}

// Refresh forgets what plugins gave, so that they are asked again when next needed. What Fill gave stays.
func (f *Fleet) Refresh() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.resolver, f.parts, f.index = newResolver(f.inventory.dir, f.resolver.find), nil, nil
}

// Fill puts a lookup step's machines in a group, in place of those that `by` gave before. The group
// need not be in the inventory. config is Bolt's, and beats that of any group. A failed Fill changes nothing.
func (f *Fleet) Fill(name, by string, found []tfstate.Found, config value.Value) ([]*Target, error) {
	entries, err := foundEntries(diag.Pos{}, found, fromValue(diag.Pos{}, config))
	if err != nil {
		return nil, err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	before := f.filled[name]
	next := &filling{group: f.group(name), by: map[string][]*entry{}}
	if before != nil {
		maps.Copy(next.by, before.by)
	}
	if next.group == nil {
		// It has no data, so it matters only that its rank is its own.
		next.group = &group{name: name, parent: f.inventory.root, rank: f.inventory.root.rank + 1 + len(f.filled)}
	}
	next.by[by] = entries
	f.filled[name], f.index = next, nil
	known, err := f.currentIndex()
	if err != nil {
		if f.filled[name] = before; before == nil {
			delete(f.filled, name)
		}
		return nil, err
	}
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.name
	}
	return f.targets(context.Background(), known, names)
}

func (f *Fleet) group(name string) *group {
	if filled := f.filled[name]; filled != nil {
		return filled.group
	}
	return f.inventory.groups[name]
}

// walk visits g and the groups below it. Those that only lookup steps know of are below all.
func (f *Fleet) walk(g *group, visit func(*group)) {
	g.walk(visit)
	if g == f.inventory.root {
		for _, name := range slices.Sorted(maps.Keys(f.filled)) {
			if f.inventory.groups[name] == nil {
				visit(f.filled[name].group)
			}
		}
	}
}

// entries lists what is now known to be directly in g.
func (f *Fleet) entries(g *group) []*entry {
	entries := slices.Clone(g.entries)
	for _, p := range f.parts[g] {
		entries = append(entries, p.entries...)
	}
	if filled := f.filled[g.name]; filled != nil {
		for _, by := range slices.Sorted(maps.Keys(filled.by)) {
			entries = append(entries, filled.by[by]...)
		}
	}
	return entries
}

// expand reads the sources as far as this machine's files and environment allow. That is cheap, and
// makes a host's data the same whichever group it is first asked for by. Errors wait until a group is needed.
func (f *Fleet) expand() {
	if f.parts != nil {
		return
	}
	f.parts = map[*group][]*part{}
	local := newResolver(f.inventory.dir, nil)
	f.inventory.root.walk(func(g *group) {
		for _, s := range g.sources {
			items, err := []*node(nil), s.err
			if err == nil {
				items, err = local.flat(context.Background(), s.node)
			}
			if err != nil {
				f.parts[g] = append(f.parts[g], &part{done: true, err: err})
			}
			for _, item := range items {
				f.parts[g] = append(f.parts[g], local.readPart(item))
			}
		}
	})
}

func (r *resolver) readPart(item *node) *part {
	ctx := context.Background()
	if isLookup(item) {
		options, err := r.options(ctx, item)
		var l lookup
		if err == nil {
			l, err = r.readLookup(options)
		}
		if err != nil {
			return &part{done: true, err: at(item.pos, err)}
		}
		return &part{pos: item.pos, lookup: &l}
	}
	named := *item
	named.fields = slices.Clone(item.fields)
	var problems diag.Problems
	for i, f := range named.fields {
		if !slices.Contains(dataKeys(), f.key) {
			var err error
			named.fields[i].value, err = r.deep(ctx, f.value)
			problems.AddError(f.pos, err)
		}
	}
	if problems.Err() == nil {
		if entries := readEntries(&named, &problems); problems.Err() == nil {
			return &part{done: true, entries: entries}
		}
	}
	return &part{done: true, err: problems}
}

// runLookup leaves a lookup that failed to be tried again.
func (f *Fleet) runLookup(ctx context.Context, p *part) {
	found, err := f.resolver.run(ctx, *p.lookup)
	if err == nil {
		p.entries, err = foundEntries(p.pos, found, nil)
	}
	if p.err = at(p.pos, err); err != nil {
		p.entries = nil
		return
	}
	p.done, f.index = true, nil
}

// whyEmpty explains a group that has no hosts. asked is whether it has any lookup.
func (f *Fleet) whyEmpty(ctx context.Context, g *group) (asked bool, err error) {
	var causes diag.Problems
	g.walk(func(inner *group) {
		for _, p := range f.parts[inner] {
			if p.lookup != nil {
				causes.AddError(p.pos, f.resolver.whyEmpty(ctx, *p.lookup))
			}
		}
	})
	problem := diag.Problem{Pos: g.pos, Cause: fmt.Sprintf("the group %q has no hosts", g.name)}
	if len(causes) == 0 {
		problem.Remedy = "list some under its targets in the inventory, or fill it with a lookup step that comes before this one"
	}
	return len(causes) > 0, placed{append(causes, problem), ErrNoHosts}
}
