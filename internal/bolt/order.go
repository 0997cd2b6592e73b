package bolt

import (
	"slices"

	"starter/internal/base/value"
	"starter/internal/inventory"
	"starter/internal/puppet"
	"starter/internal/puppet/task"
)

// inOrder converts plan data, whose maps have no order, for a plan that may iterate over it. The keys
// come as listed gives them, then as the model has them, then by the alphabet.
func inOrder(v value.Value, model val, listed func(path ...string) []string, path ...string) val {
	switch v.Kind() {
	case value.KindList:
		models, _ := model.(array)
		items := make(array, len(v.List()))
		copy(items, models)
		for i, item := range v.List() {
			items[i] = inOrder(item, items[i], unlisted)
		}
		return items
	case value.KindMap:
		models, _ := model.(*hash)
		ordered := &hash{}
		for _, key := range slices.Concat(listed(path...), texts(models.Keys()), v.Keys()) {
			if field, has := v.Map()[key]; has && !ordered.Has(str(key)) {
				ordered.Set(str(key), inOrder(field, models.Get(key), listed, append(slices.Clip(path), key)...))
			}
		}
		return ordered
	}
	return puppet.FromData(v)
}

func unlisted(...string) []string { return nil }

func (r *run) varsOf(host *inventory.Target) val {
	r.mu.Lock()
	defer r.mu.Unlock()
	return inOrder(value.Map(host.Vars), r.vars[host.Name], host.KeysAt, "vars").(*hash).Merge(r.vars[host.Name])
}

func (r *run) factsOf(host *inventory.Target) val {
	r.mu.Lock()
	defer r.mu.Unlock()
	return inOrder(value.Map(host.Facts), r.facts[host.Name], host.KeysAt, "facts")
}

// valueInOrder gives a result's value the order in which a task printed it, or that of a command's in Bolt.
func valueInOrder(fields value.Fields, printed string) *hash {
	if printed == "" {
		printed = `{"stdout": 0, "stderr": 0, "merged_output": 0, "exit_code": 0}`
	}
	if document, _ := value.ReadJSON(printed); document.Encoded() != "" {
		return largeValueInOrder(fields, document)
	}
	model, _ := puppet.ParseJSON(printed) // what is not JSON has no keys
	return inOrder(value.Map(fields), model, unlisted).(*hash)
}

// largeValueInOrder converts no more of a large value than a plan goes on to read.
func largeValueInOrder(fields value.Fields, printed value.Value) *hash {
	ordered := &hash{}
	for key, original := range printed.Entries() {
		if field, has := fields[key]; has && key == task.ErrorKey {
			ordered.Set(str(key), inOrder(field, puppet.FromEncoded(original), unlisted))
		} else if has {
			ordered.SetEncoded(key, field)
		}
	}
	for _, key := range value.Map(fields).Keys() {
		if !ordered.Has(str(key)) {
			ordered.SetEncoded(key, fields[key])
		}
	}
	return ordered
}
