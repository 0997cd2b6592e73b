package request

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"

	"starter/internal/base/diag"
	"starter/internal/base/value"
	"starter/internal/plan/expr"
	"starter/internal/run/installation"
	"starter/internal/run/origin"
	"starter/internal/state/ledger"
)

// name works out the run's estate and, for a new run, the rest of its header.
func (p *Prepared) name() error {
	id, adHoc := cmp.Or(p.Run, p.Frozen.ID, ledger.NewID()), p.Spec.Action != nil
	estate, err := p.estate()
	if err != nil {
		return err
	}
	if adHoc {
		estate = "ad hoc " + id // which no other run can want
	}
	if compiled := p.Project.Plan; p.Run == "" {
		p.Stored.Header = ledger.Header{
			ID: id, Plan: compiled.Name, PlanFile: p.Frozen.Tree.Original(compiled.File), Folder: p.Spec.Folder, Estate: estate,
			Environment: p.Spec.Environment, Started: time.Now().UTC(), Parameters: p.Begin.Parameters, Spec: p.Begin.Spec, AdHoc: adHoc,
			Selection: p.Selection, Key: p.Key.NewRunKey(id),
		}
		if !adHoc {
			p.Stored.KnownAs = KnownAs(p.Installation, p.Stored.PlanFile)
		}
	}
	if p.Header = p.Stored.Header; estate != p.Header.Estate && !p.Moving {
		return diag.Problem{
			Cause:  fmt.Sprintf("run %s belongs to estate %s, but the plan now names %s", p.Run, p.Header.Estate, estate),
			Remedy: "put that back to resume, or start a new run",
		}
	}
	return nil
}

func (p *Prepared) estate() (string, error) {
	compiled, spec := p.Project.Plan, moved(p.Project.Spec, p.Frozen.Tree.Original)
	named, err := compiled.Estate.Eval(expr.Scope{Params: p.Bound})
	p.namesEstate = named != ""
	switch {
	case err != nil || spec.Action != nil:
		return "", err
	case p.namesEstate:
		return ledger.InEnvironment(named, spec.Environment), nil
	case p.Run != "" && (compiled.Program != nil || spec.Move.To != "" || p.Project.Bolt && p.Installation.IsShared()):
		return p.Stored.Estate, nil // it names none, so neither an edit, new parameters nor another checkout can change it
	case p.Frozen.Estate != "":
		return p.Frozen.Estate, nil
	}
	estate := p.Project.Folder()
	if p.Project.Bolt && p.Installation.IsRunner() { // no path is the same on every runner
		estate = "project " + cmp.Or(p.Project.Settings.Node("name").Text(), filepath.Base(estate))
		spec.Plan, spec.Inventory = compiled.Name, filepath.Base(spec.Inventory)
	}
	if estate = ledger.InEnvironment(estate, spec.Environment); compiled.OwnEstate {
		estate += " " + p.Key.Fingerprint(spec.Plan, spec.Inventory, spec.InventoryText, value.Map(p.Bound).Text())[:8]
	}
	return estate, nil
}

// KnownAs returns what stands for a plan's file in a shared store, where each checkout has its own path.
func KnownAs(inst installation.Installation, file string) string {
	if !inst.IsShared() {
		return ""
	}
	if inst.IsRunner() {
		if inCheckout, err := filepath.Rel(origin.Checkout(filepath.Dir(file)), file); err == nil {
			return inCheckout
		}
	}
	return filepath.Join(filepath.Base(filepath.Dir(file)), filepath.Base(file))
}
