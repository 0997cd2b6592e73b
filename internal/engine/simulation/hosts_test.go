package simulation

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"starter/internal/host"
	"starter/internal/testkit/memhost"
)

// blockedFor is how long a command takes that blocks.
const blockedFor = 20 * time.Second

func hostAt(address string) (id int) {
	_, _ = fmt.Sscanf(address, addressFormat, &id) // the inventory has no other addresses
	return id
}

// meets reports whether one of the faults is for this try at a unit in the present execution.
func meets(faults []fault, u unit, try int) bool {
	return slices.ContainsFunc(faults, func(f fault) bool {
		return f.Step == u.step && (f.Host == 0 || f.Host == u.host) && (!f.Once || try == 1)
	})
}

// play is what every host does with a command.
func (w *world) play(ctx context.Context, command memhost.Command) (exitCode int) {
	u := unit{items: command.Env["ITEMS"], host: hostAt(command.Machine.Address)}
	_, _ = fmt.Sscanf(command.Script, "step %d", &u.step) // the model refuses a unit that the plan lacks
	if u.host == balancer {
		u.host = hostAt(command.Env["HOST"])
	}
	d, faults := w.model.start(u, command.Key, command.Env["INPUT"]), *w.round.Load()
	takes := 50 * w.lag(command.Key)
	if meets(faults.Block, u, d.try) {
		takes += blockedFor
	}
	select {
	case <-time.After(takes):
	case <-ctx.Done():
		w.model.end(d, stopped)
		return 1
	}
	if meets(faults.Fail, u, d.try) {
		w.model.end(d, failed)
		return 1
	}
	_, _ = io.WriteString(command.Stdout, d.output) // a host in memory takes everything
	w.model.end(d, succeeded)
	return 0
}

// watchedPool gives hosts that take time to answer, and that tell the model of each file.
type watchedPool struct {
	host.Pool
	world *world
}

func (p watchedPool) Host(endpoint host.Endpoint) host.Host {
	return watchedHost{p.Pool.Host(endpoint), p.world, endpoint}
}

type watchedHost struct {
	host.Host
	world    *world
	endpoint host.Endpoint
}

func (h watchedHost) Run(ctx context.Context, job host.Job) (host.Outcome, error) {
	time.Sleep(h.world.lag(job.Key))
	return h.Host.Run(ctx, job)
}

func (h watchedHost) Upload(ctx context.Context, runAs string, source *host.Tree, p host.Placement) (bool, error) {
	lag := h.world.lag(h.endpoint.Host + p.Destination)
	time.Sleep(lag)
	defer time.Sleep(lag)
	changed, err := h.Host.Upload(ctx, runAs, source, p)
	if err == nil && (!p.Compare.Only || !changed) { // a comparison that finds the file in place stands for its transfer
		u, content := h.fileAt(p.Destination)
		h.world.model.wrote(u, content, changed)
	}
	return changed, err
}

func (h watchedHost) Has(ctx context.Context, runAs string, files []host.File) ([]bool, error) {
	time.Sleep(h.world.lag(h.endpoint.Host))
	inPlace, err := h.Host.Has(ctx, runAs, files)
	for i, same := range inPlace {
		if same {
			h.world.model.sawInPlace(h.fileAt(files[i].Destination))
		}
	}
	return inPlace, err
}

func (h watchedHost) fileAt(destination string) (u unit, content string) {
	u.host = hostAt(h.endpoint.Host)
	_, _ = fmt.Sscanf(destination, "/%d/file%s", &u.step, &u.items) // outside a loop there are no items
	content, _ = h.world.machine(u.host).ReadFile(destination)
	return u, content
}
