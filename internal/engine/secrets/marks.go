package secrets

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"starter/internal/base/checksum"
	"starter/internal/base/diag"
	"starter/internal/base/pathname"
	"starter/internal/base/shell"
	"starter/internal/state/ledger"
)

// A host that is given one of an estate's credentials gets a mark. It is named after the credential, and
// lists a keyed fingerprint of each value that the host may hold. So a store that has another value, or
// none, can tell that it would replace a live one.

// Host is a machine that an execution has reached.
type Host struct {
	// Machine is how the ledger knows it.
	Name, Machine string
	// Local is set for this machine, whose marks would be in the very state folder that they vouch for.
	Local bool
	Marks map[string]string
}

func markName(credential string) string { return "secret-" + checksum.Of([]byte(credential))[:16] }

// held returns a host's marks of a credential. One that was left before its estate moved here is given as this store makes it.
func (k *Keeper) held(on Host, credential string) []string {
	marks := strings.Fields(on.Marks[markName(credential)])
	for i, mark := range marks {
		marks[i] = cmp.Or(k.movedMarks()[mark], mark)
	}
	return marks
}

// Expect takes over the names of the credentials that a review has come across, and reports whether any is yet to be made.
func (k *Keeper) Expect(reviewed *Keeper) (lacking bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for name := range reviewed.forHosts {
		_, found := k.texts[name]
		k.forHosts[name], lacking = true, lacking || !found
	}
	return lacking
}

// credentials returns the value of each by its name. One that is yet to be made is "".
func (k *Keeper) credentials() map[string]string {
	k.mu.Lock()
	defer k.mu.Unlock()
	values := make(map[string]string, len(k.forHosts))
	for name := range k.forHosts {
		values[name] = k.texts[name]
	}
	return values
}

// carries reports whether any of the texts has a secret in it.
func (k *Keeper) carries(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return holds(&k.masker, []byte(text)) })
}

// Admit fails if a host holds another value of one of the estate's credentials, unless the operator has said
// what to do about that. It returns the marks to leave on a host that is about to be sent these texts.
func (k *Keeper) Admit(on Host, texts []string) (marks map[string]string, err error) {
	credentials := k.credentials()
	if on.Local || len(credentials) == 0 {
		return nil, nil
	}
	marks, carries := map[string]string{}, sync.OnceValue(func() bool { return k.carries(texts...) })
	for _, name := range slices.Sorted(maps.Keys(credentials)) {
		held, own := k.held(on, name), k.key.Mark(name, credentials[name])
		others := slices.DeleteFunc(slices.Clone(held), k.isRetired(name))
		switch policy := k.policy; {
		case slices.Contains(held, own):
		case len(others) < len(held): // it holds a value that has been rotated since
			if carries() {
				marks[markName(name)] = strings.Join(append(others, own), " ")
			}
		case len(held) > 0 && !policy.Replace && !policy.Separate:
			return nil, k.refusal(fmt.Sprintf("%s holds the secret %q from another state folder or estate, and this run would replace it", on.Name, name), k.holderOf(on, name))
		case credentials[name] == "" || len(held) == 0 && !carries():
		case policy.Replace:
			marks[markName(name)] = own
		default:
			const mostValues = 25 // which fills a mark
			marks[markName(name)] = strings.Join(append(held[max(0, len(held)+1-mostValues):], own), " ")
		}
	}
	return marks, nil
}

// isRetired returns a test for the marks of the values that a credential has had in this estate.
func (k *Keeper) isRetired(credential string) func(mark string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	retired := map[string]bool{}
	for stored, text := range k.texts {
		if name, _ := ledger.Retired(stored); name == credential {
			retired[k.key.Mark(credential, text)] = true
		}
	}
	return func(mark string) bool { return retired[mark] }
}

func (k *Keeper) refusal(cause, holder string) error {
	remedy := "use the state folder that has the old secrets (STARTER_HOME), or add --secrets-from ESTATE if this one has them under another estate"
	if holder != "" {
		remedy = "add --secrets-from " + shell.Quote(holder) + " to go on with the secrets of that estate"
	}
	return diag.Problem{Cause: cause, Remedy: remedy + "; add --replace-secrets to replace them on purpose, or --separate-secrets if they are another estate's that shares the host"}
}

// relative is another estate of the store that has a credential of the same name as one of ours.
type relative struct {
	name, environment, run string
	texts                  map[string]string
}

// relatives returns them newest first.
func (k *Keeper) relatives() (found []relative) {
	const mostPlans = 500
	entries, _ := k.runs.LatestOfEachPlan() // what cannot be read is no help, and stops nothing
	seen, credentials := map[string]bool{k.estate: true}, slices.Collect(maps.Keys(k.credentials()))
	for _, entry := range entries[:min(len(entries), mostPlans)] {
		header, err := k.runs.Header(entry.ID)
		if err != nil || header.AdHoc || seen[header.Estate] {
			continue
		}
		seen[header.Estate] = true
		texts, _ := openAll(k.runs, k.key, header.Estate)
		if slices.ContainsFunc(credentials, func(name string) bool { return texts[name] != "" }) {
			found = append(found, relative{header.Estate, header.Environment, header.ID, texts})
		}
	}
	return found
}

// holderOf names the estate whose value of a credential a host has, or is "".
func (k *Keeper) holderOf(on Host, credential string) string {
	for _, other := range k.relatives() {
		if slices.Contains(k.held(on, credential), k.key.Mark(credential, other.texts[credential])) {
			return other.name
		}
	}
	return ""
}

// hasServed reports whether an estate has given a host its secrets. Where the host has no mark to say
// so, it is enough that the estate's latest run worked there.
func (k *Keeper) hasServed(other relative, on Host, machines map[string]bool) bool {
	marked := false
	for name := range k.credentials() {
		held := k.held(on, name)
		if slices.Contains(held, k.key.Mark(name, other.texts[name])) {
			return true
		}
		marked = marked || len(held) > 0
	}
	return !marked && machines[on.Machine]
}

// Survey checks the hosts of a plan in this folder, before any credential is made. An estate with no
// secrets takes over those of its former self: the last other estate to have served these hosts, if that
// is a folder which is gone or which holds this plan.
func (k *Keeper) Survey(hosts []Host, folder string) error {
	if !k.policy.IsZero() {
		return nil
	}
	if k.HasNone() {
		if err := k.followMove(hosts, folder); err != nil {
			return err
		}
	}
	for _, on := range hosts {
		if _, err := k.Admit(on, nil); err != nil {
			return err
		}
	}
	return nil
}

func (k *Keeper) followMove(hosts []Host, folder string) error {
	for _, other := range k.relatives() {
		run, err := k.runs.Load(other.run)
		if err != nil {
			continue
		}
		was := strings.TrimSuffix(other.name, ledger.InEnvironment("", other.environment))
		isOurs := other.environment == k.environment && filepath.IsAbs(was) &&
			(!pathname.Exists(was) || strings.HasPrefix(folder+"/", was+"/") && !filepath.IsAbs(k.estate))
		switch served := slices.ContainsFunc(hosts, func(on Host) bool { return (isOurs || !on.Local) && k.hasServed(other, on, run.Machines) }); {
		case served && isOurs:
			k.writer.Add(ledger.Record{Notice: fmt.Sprintf("This estate was %s, and goes on with its secrets.", other.name)})
			return k.takeFrom(other.name)
		case served:
			return k.refusal(fmt.Sprintf("the estate %s has given these hosts secrets of the same names, and this run would replace them", other.name), other.name)
		}
	}
	return nil
}
