package masterless

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"starter/internal/base/checksum"
	"starter/internal/base/shell"
	"starter/internal/host"
)

// A host's cache is a private folder of files that are named after the SHA-256 of their content,
// and arrive by a rename. So applies that overlap cannot disturb each other. A module's listing
// arrives after its files, so a host that has the listing is asked nothing more about the module.

//go:embed survey.sh
var surveyScript string

// ErrNoPuppet says that the host has no Puppet to apply with.
var ErrNoPuppet = errors.New("the host has no Puppet: it is neither in /opt/puppetlabs nor on the PATH; install puppet-agent there first")

// Stock is what a host has, once the modules are there.
type Stock struct {
	ruby, cache string
	// pack names the file in the cache that holds what it lacked, if anything.
	pack string
}

// Supply sends a host whatever its cache lacks of the modules. It is safe to repeat.
func (j *Job) Supply(ctx context.Context, on host.Host, runAs string) (Stock, error) {
	l := j.bundle.library
	stock, listings, err := j.survey(ctx, on, runAs, l.listings)
	if err != nil || len(listings) == 0 {
		return stock, err
	}
	var wanted []string
	for _, sum := range listings {
		wanted = append(wanted, l.objects[sum].holds...)
	}
	slices.Sort(wanted)
	_, files, err := j.survey(ctx, on, runAs, slices.Compact(wanted))
	if err != nil {
		return stock, err
	}
	pack, err := j.bundle.pack(append(files, listings...))
	if err != nil {
		return stock, err
	}
	stock.pack = "pack-" + rand.Text()
	_, err = on.Upload(ctx, runAs, pack, host.Placement{Destination: path.Join(stock.cache, stock.pack)})
	return stock, err
}

func (j *Job) survey(ctx context.Context, on host.Host, runAs string, sums []string) (stock Stock, missing []string, err error) {
	const noPuppet = 3
	var output strings.Builder
	script := fmt.Sprintf("ruby=%s sums=%s\n%s", shell.Quote(j.ruby), shell.Quote(strings.Join(sums, " ")), surveyScript)
	exitCode, err := on.Exec(ctx, runAs, script, &output)
	lines := strings.Split(strings.TrimSpace(output.String()), "\n")
	switch {
	case err != nil:
		return stock, nil, err
	case exitCode == noPuppet:
		return stock, nil, ErrNoPuppet
	case exitCode != 0 || len(lines) < 2:
		return stock, nil, fmt.Errorf("cannot use the host's cache of modules: %s", strings.Join(lines, "; "))
	}
	// A host is sent only what it was asked about, whatever it answers.
	lacked := map[string]bool{}
	for _, line := range lines[2:] {
		lacked[line] = true
	}
	return Stock{ruby: lines[0], cache: lines[1]}, slices.DeleteFunc(slices.Clone(sums), func(sum string) bool { return !lacked[sum] }), nil
}

// pack gathers objects into one file, which hosts that lack the same ones share.
func (b *Bundle) pack(sums []string) (*host.Tree, error) {
	return b.packs.Do(checksum.Of([]byte(strings.Join(sums, ""))), func() (*host.Tree, error) {
		if err := os.MkdirAll(b.scratch, 0o700); err != nil {
			return nil, err
		}
		file, err := os.CreateTemp(b.scratch, "pack")
		if err != nil {
			return nil, err
		}
		if err := errors.Join(b.library.writePack(file, sums), file.Close()); err != nil {
			return nil, err
		}
		return host.LocalPath(file.Name())
	})
}

// writePack writes, under gzip, a line "SUM SIZE" and then the content for each object.
func (l *library) writePack(to io.Writer, sums []string) error {
	buffered := bufio.NewWriter(to)
	packed := gzip.NewWriter(buffered)
	for _, sum := range sums {
		o := l.objects[sum]
		if _, err := fmt.Fprintf(packed, "%s %d\n%s", sum, o.size, o.listing); err != nil {
			return err
		}
		if o.file == "" {
			continue
		}
		if now, err := copyFile(packed, o.file, o.size); err != nil {
			return err
		} else if now != sum {
			return fmt.Errorf("%s changed while it was being sent, so nothing was applied", o.file)
		}
	}
	return cmp.Or(packed.Close(), buffered.Flush())
}
