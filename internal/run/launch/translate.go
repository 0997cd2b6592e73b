package launch

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"starter/internal/engine"
	"starter/internal/plan/outline"
	"starter/internal/run/installation"
	"starter/internal/run/request"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
)

// Translate gives a run of the first release a key of its own, with which it can be resumed in another store.
// It makes a dry run of the resume, which makes the fingerprints of the run's work again. operator may be nil.
func Translate(ctx context.Context, inst installation.Installation, id string, operator engine.Operator) (*secret.Translation, error) {
	p, err := request.Prepare(inst, request.Request{Run: id, DryRun: true, Moving: true})
	if err != nil {
		return nil, err
	}
	if p.FromSnapshot {
		return nil, errors.New("its plan is no longer at " + p.Header.PlanFile)
	}
	var translation *secret.Translation
	p.Key, translation = p.Key.Translating(id)
	if _, err := Attend(ctx, p, operator, func(*Hosted, string) error { return nil }); err != nil {
		return nil, err
	}
	run, err := inst.Ledger.Load(id)
	if err != nil {
		return nil, err
	}
	if faults := unrecognised(run, func(old string) bool { return old != "" && !translation.Has(old) }); len(faults) > 0 {
		return nil, errors.New(slices.Min(faults))
	}
	return translation, nil
}

// unrecognised describes the work that a resume could take for new, with a key that lacks some fingerprints.
// An input that it lacks is no such fault: the operator is asked about that, as after an edit.
func unrecognised(run *ledger.Run, lacks func(fingerprint string) bool) (faults []string) {
	signatures := map[ledger.Unit]string{}
	for _, units := range run.Made {
		for unit, call := range units {
			signatures[unit] = call.Item.Signature
		}
	}
	hashedLabel := regexp.MustCompile(`[\[~]([0-9a-f]{10})\]`)
	lacksLabel := func(match []string) bool { return lacks(match[1]) }
	for unit, work := range run.Work {
		switch {
		case work.Open():
			faults = append(faults, fmt.Sprintf("%s may still be running", unit))
		case !work.Finished() && (work.Result == nil || work.Result.Status != outline.Unknown):
		case slices.ContainsFunc(strings.Split(work.Machine(), ledger.HostKeySeparator), lacks):
			faults = append(faults, fmt.Sprintf("the machine that did %s cannot be reached, or is no longer the plan's", unit))
		case lacks(signatures[unit]) || slices.ContainsFunc(hashedLabel.FindAllStringSubmatch(string(unit.Step), -1), lacksLabel):
			faults = append(faults, fmt.Sprintf("the plan no longer comes to %s as it did", unit))
		}
	}
	return faults
}
