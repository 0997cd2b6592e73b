package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"starter/internal/base/backoff"
	"starter/internal/base/memo"
	"starter/internal/host"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
	"starter/internal/steps/kind"
)

const (
	connectPatience = 30 * time.Second
	// bootPatience is how long a machine that is starting may take to answer.
	bootPatience = 5 * time.Minute
)

// machines reaches hosts, and tells which machine each one is.
type machines struct {
	pool     host.Pool
	key      *secret.Key
	writer   *ledger.Writer
	attached context.Context
	// assumed holds, by address, the hosts that could not be reached to tell which machine they
	// are, each with the host key that finished work was then kept for.
	assumed memo.Table[string, string]
	// waits holds, by address, when the wait ends for each host that is not answering.
	waits     memo.Table[string, time.Time]
	footholds memo.Table[string, bool]
	// failedEarly holds the failures of logInEarly that connect has yet to take.
	failedEarly memo.Table[*kind.Site, error]
}

// knownByKey reports whether only its host key tells the site's machine from another at its address.
func knownByKey(site *kind.Site) bool {
	return site.On != nil && site.On.Endpoint.Machine == "" && !site.On.Endpoint.IsLocal()
}

func identityOf(endpoint host.Endpoint) string { return cmp.Or(endpoint.Machine, endpoint.Address()) }

// identify names the machines that a site's work belongs to. hostKey is that of site.On.
func (m *machines) identify(site *kind.Site, hostKey string) string {
	if site == nil || site.On == nil {
		return ""
	}
	machine := identityOf(site.On.Endpoint)
	if proxyOf(site) != "" {
		machine = identityOf(site.Target.Endpoint) + " on " + machine
	}
	if machine = m.key.Fingerprint(machine); knownByKey(site) {
		machine += ledger.HostKeySeparator + m.key.Fingerprint(hostKey)
	}
	return machine
}

// same reports whether the site is the machine that recorded names. A host that cannot be
// asked is taken to be: finished work is not repeated on a guess, and connect holds it to that.
func (m *machines) same(site *kind.Site, recorded string) bool {
	recordedPlace, recordedKey, _ := strings.Cut(recorded, ledger.HostKeySeparator)
	if place, _, _ := strings.Cut(m.identify(site, ""), ledger.HostKeySeparator); place != recordedPlace || !knownByKey(site) {
		return place == recordedPlace
	}
	address := site.On.Endpoint.Address()
	if m.assumed.Get(address) != "" {
		return true
	}
	contact, err := site.Host.Connect(m.attached, site.RunAs)
	if err != nil {
		m.assumed.Obtain(address, func() string {
			m.writer.Add(ledger.Record{Notice: site.On.Name + " cannot be reached, so the work that it has finished is kept unchecked."})
			return recordedKey
		})
		return true
	}
	return m.identify(site, contact.HostKey) == recorded
}

// connect reaches the site's host, trying again while that may help, but not past the deadline. waiting hears each cause.
func (m *machines) connect(ctx context.Context, site *kind.Site, patience kind.Patience, deadline time.Time, waiting func(cause error)) (host.Contact, error) {
	address := site.On.Endpoint.Address()
	// The pause between tries grows, since sshd penalises a client that keeps knocking.
	for pause := (backoff.Backoff{First: 200 * time.Millisecond, Longest: 4 * time.Second}); ; {
		var contact host.Contact
		err := m.failedEarly.Get(site)
		if m.failedEarly.Remove(site); err == nil {
			contact, err = site.Host.Connect(m.attached, site.RunAs)
		}
		if err == nil {
			m.waits.Remove(address)
			if assumed := m.assumed.Get(address); assumed != "" && knownByKey(site) && assumed != m.key.Fingerprint(contact.HostKey) {
				err = fmt.Errorf("%s has a new host key, so it is not the machine that finished the earlier steps; resume again to redo them there", site.On.Name)
			}
			return contact, err
		}
		if patience.Until.IsZero() {
			patience = m.usualPatience(site, patience.Booting)
		}
		overdue := !time.Now().Before(patience.Until) || !deadline.IsZero() && time.Now().After(deadline)
		if overdue || !host.Retryable(err, patience.Booting) {
			return contact, err
		}
		if waiting(err); pause.Wait(ctx) != nil {
			return contact, errHalted
		}
	}
}

// usualPatience starts the wait for a host. One that has just been waited for in vain gets a single
// try, or each `always` step would wait for a dead host again.
func (m *machines) usualPatience(site *kind.Site, booting bool) kind.Patience {
	address, wait := site.On.Endpoint.Address(), connectPatience
	mayBeBooting := m.isNew(site) || booting
	if mayBeBooting {
		wait = bootPatience
	}
	if until := m.waits.Get(address); booting || !until.IsZero() && time.Since(until) > 2*connectPatience {
		m.waits.Remove(address)
	}
	return kind.Patience{Until: m.waits.Obtain(address, func() time.Time { return time.Now().Add(wait) }), Booting: mayBeBooting}
}

// isNew reports whether the site is a machine that this run's Terraform may just have made.
func (m *machines) isNew(site *kind.Site) bool {
	if site.On.Endpoint.Machine == "" {
		return false
	}
	machine := m.key.Fingerprint(site.On.Endpoint.Machine)
	return ledger.Look(m.writer, func(run *ledger.Run) bool { return len(run.StateChanges) > 0 && !run.Machines[machine] })
}

// checkLogin logs in to the site's host. If it does not answer, only its credentials are looked at.
func (m *machines) checkLogin(site *kind.Site) error {
	_, err := site.Host.Connect(m.attached, site.RunAs)
	if host.Retryable(err, false) {
		return site.Host.CheckCredentials()
	}
	return err
}
