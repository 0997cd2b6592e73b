package memhost

import (
	"context"
	"sync"

	"starter/internal/host"
)

// A Machine is one host. Its methods are safe for concurrent use, also from a Handler.
type Machine struct {
	// Address is that of host.Endpoint.
	Address string
	fleet   *Fleet

	mu              sync.Mutex
	changed         chan struct{} // closed and replaced whenever a Run should look again
	hostKey, bootID string
	boot            context.Context // ends with this boot
	powerOff        context.CancelFunc
	unreachable     bool
	journals        map[string]*journal // by user
	notices         map[string]string   // the user who has posted each
	files           map[string]file     // by absolute path
}

// change makes a change, and wakes those who wait for one.
func (m *Machine) change(apply func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	apply()
	close(m.changed)
	m.changed = make(chan struct{})
}

// Reboot kills every command, and gives the machine a new boot id. Files and journals stay.
func (m *Machine) Reboot() { m.change(m.reboot) }

func (m *Machine) reboot() {
	if m.powerOff != nil {
		m.powerOff()
	}
	m.bootID = m.fleet.newID("boot")
	m.boot, m.powerOff = context.WithCancel(context.Background())
}

// Replace puts a new, empty machine at the address, with another host key.
func (m *Machine) Replace() {
	m.change(func() {
		m.reboot()
		m.notices = map[string]string{}
		m.hostKey, m.journals, m.files = m.fleet.newID("key"), map[string]*journal{}, map[string]file{"/": folder}
	})
}

// SetReachable cuts the machine off, or brings it back. Its commands go on either way.
func (m *Machine) SetReachable(reachable bool) { m.change(func() { m.unreachable = !reachable }) }

// DeleteJournal removes every user's journal, with the marks. Their notices stay, and commands go on.
func (m *Machine) DeleteJournal() { m.change(func() { clear(m.journals) }) }

// DeleteRecords removes the records of all jobs and leaves the rest, as a cleaner of old files may.
func (m *Machine) DeleteRecords() {
	m.change(func() {
		for _, j := range m.journals {
			clear(j.records)
		}
	})
}

// ReadFile returns the content of the file at an absolute path.
func (m *Machine) ReadFile(name string) (content string, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f, found := m.files[name]
	return f.content, found && f.IsFile()
}

// WriteFile writes a file at an absolute path, and makes the folders that lead to it.
func (m *Machine) WriteFile(name, content string) {
	m.change(func() {
		m.put(name, file{Entry: host.Bytes([]byte(content)).Entries[0], content: content})
	})
}
