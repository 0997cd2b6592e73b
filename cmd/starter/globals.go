package main

import (
	"errors"

	"github.com/spf13/pflag"
)

// globals are the flags that every verb takes.
type globals struct {
	inventoryFile string
	targets       []string
	format        format
}

func (g *globals) declare(flags *pflag.FlagSet) {
	flags.StringVarP(&g.inventoryFile, "inventoryfile", "i", "", "inventory `FILE` (default: inventory.yaml beside the plan, then in this folder)")
	flags.StringArrayVarP(&g.targets, "targets", "t", nil, "the `HOSTS` to act on, or for a plan's targets parameter")
	flags.Var(&g.format, "format", "how to print results: human or json")
}

type format string

const (
	formatHuman format = "human"
	formatJSON  format = "json"
)

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "FORMAT" }

func (f *format) Set(text string) error {
	if text == "rainbow" { // Bolt's human, in more colours
		text = string(formatHuman)
	}
	if *f = format(text); *f != formatHuman && *f != formatJSON {
		return errors.New("use human or json")
	}
	return nil
}
