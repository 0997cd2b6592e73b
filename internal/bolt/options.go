package bolt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"starter/internal/diag"
	"starter/internal/puppet"
)

// The options that most functions take.
const (
	optionCatch       = "_catch_errors"
	optionRunAs       = "_run_as"
	optionNoop        = "_noop"
	optionEnv         = "_env_vars"
	optionDescription = "_description"
)

// describedOptions ends the parameters of a function that takes a description, options, or both.
const describedOptions = "Optional[Variant[String, Hash]] $description = undef, Hash $options = {}"

// options are the last arguments of a call.
type options struct {
	*hash
	description string
}

// optionsFrom reads the description and the hash among the arguments from index first on.
func optionsFrom(c *call, first int) options {
	o := options{hash: &hash{}}
	for _, argument := range c.Args[first:] {
		if given, ok := argument.(*hash); ok {
			o.hash = o.Merge(given)
		} else if argument != nil {
			o.description = puppet.Text(argument)
		}
	}
	if o.description == "" {
		o.description = o.text(optionDescription) + o.text("description")
	}
	return o
}

// split takes a task's or plan's parameters out of the options, which start with _.
func (o options) split(c *call, first int) (options, *hash) {
	isOption := func(key, _ val) bool { return strings.HasPrefix(puppet.Text(key), "_") }
	return options{o.Filter(isOption), cmp.Or(c.Str(first), o.text(optionDescription))}, o.Filter(func(key, v val) bool { return !isOption(key, v) })
}

func (o options) text(key string) string { return puppet.Text(o.Get(key)) }

func (o options) flag(key string) bool { return puppet.Truthy(o.Get(key)) }

// only refuses an option that would otherwise be passed over, such as a misspelt _run_as.
func (o options) only(c *call, known ...string) error {
	known = append(known, optionCatch, optionRunAs, optionDescription)
	for _, key := range o.Keys() {
		if name := puppet.Text(key); !slices.Contains(known, name) {
			return diag.Problem{Cause: fmt.Sprintf("%s has no option %q", c.Name, name), Remedy: diag.Suggest(name, known)}
		}
	}
	return nil
}
