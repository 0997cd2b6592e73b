package engine

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"starter/internal/engine/secrets"
	"starter/internal/host"
	"starter/internal/steps/kind"
)

// checkEstate stops an execution that would give new secrets to hosts which hold older ones, before it
// changes any. If it is certain which secrets those are, as when the project has moved, it takes them over.
func (i *inquiry) checkEstate(review *Execution) error {
	e := i.execution
	if !e.Expect(review.Keeper) {
		return nil
	}
	var mu sync.Mutex
	var hosts []secrets.Host
	inParallel(slices.Collect(maps.Values(review.findings.sites)), e.Concurrency, func(site *kind.Site) {
		// A host that does not answer now is checked when a step reaches it.
		if contact, err := site.Host.Connect(e.Run.Attached, site.RunAs); err == nil {
			mu.Lock()
			defer mu.Unlock()
			hosts = append(hosts, secretsHost(e, site, contact))
		}
	})
	slices.SortFunc(hosts, func(a, b secrets.Host) int { return cmp.Compare(a.Name, b.Name) })
	return e.Survey(hosts, e.Tree.Original(e.Plan.Dir))
}

func secretsHost(e *Execution, site *kind.Site, contact host.Contact) secrets.Host {
	return secrets.Host{Name: site.On.Name, Machine: e.machines.identify(site, contact.HostKey), Local: site.On.Endpoint.IsLocal(), Marks: contact.Marks}
}

// guardSecrets refuses a host that holds other secrets than the estate's, and marks one that is about to be given some.
func (a *attempt) guardSecrets(contact host.Contact) error {
	e := a.step.Execution
	marks, err := e.Admit(secretsHost(e, a.site, contact), slices.Concat(a.task.Input, a.task.Sends))
	for name, text := range marks {
		if err == nil && !e.Check {
			err = a.site.Host.SetMark(e.Run.Attached, a.site.RunAs, name, text)
		}
	}
	return err
}
