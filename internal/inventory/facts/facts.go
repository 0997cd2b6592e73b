// Package facts asks a host what it is, with no Facter. The facts have Facter's names.
//
// One host's facts may go into another's configuration, so a text is kept only if it is one plain word.
package facts

import (
	"context"
	_ "embed"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"starter/internal/base/value"
	"starter/internal/host"
	"starter/internal/puppet/module"
)

//go:embed facts.sh
var script string

// Keys lists the top-level facts that Gather can give.
var Keys = []string{"kernel", "kernelrelease", "memory", "networking", "os", "processors"}

// Gather changes nothing on the host. A fact that the host cannot give is left out.
func Gather(ctx context.Context, from host.Host) (value.Value, error) {
	var output strings.Builder
	if _, err := from.Exec(ctx, "", "exec 2>/dev/null\n"+module.OSScript+script, &output); err != nil {
		return value.Value{}, err
	}
	gathered := parse(output.String())
	if gathered.Get("kernel").IsZero() {
		return gathered, errors.New("the host gave no usable answer")
	}
	return gathered, nil
}

var plainWord = regexp.MustCompile(`^\w[\w.:+~/-]*$`)

func isPlainWord(text string) bool {
	const longestHostName = 253
	return len(text) <= longestHostName && plainWord.MatchString(text)
}

// tree collects facts by their paths.
type tree struct{ value.Value }

func (t *tree) set(fact value.Value, path ...string) {
	if fact.Kind() == value.KindString && !isPlainWord(fact.Str()) || !slices.Contains(Keys, path[0]) {
		return
	}
	for _, key := range slices.Backward(path) {
		fact = value.Map(value.Fields{key: fact})
	}
	t.Value = value.Merge(t.Value, fact)
}

func (t *tree) setText(path, text string) { t.set(value.String(text), strings.Split(path, ".")...) }

func parse(output string) value.Value {
	// rows has each line's words, by the first.
	rows := map[string][][]string{}
	for line := range strings.Lines(output) {
		if words := strings.Fields(line); len(words) > 1 {
			rows[words[0]] = append(rows[words[0]], words[1:])
		}
	}
	t := &tree{value.Map(nil)}
	for _, row := range rows["fact"] {
		if strings.HasPrefix(row[0], "os.") || row[0] == "networking.fqdn" {
			t.setText(row[0], strings.Join(row[1:], " "))
		}
	}
	for name, path := range map[string][]string{"memory": {"memory", "system", "total_bytes"}, "processors": {"processors", "count"}} {
		for _, row := range rows[name] {
			if number, err := strconv.ParseInt(row[0], 10, 64); err == nil && number > 0 {
				t.set(value.Int(number), path...)
			}
		}
	}
	for _, row := range rows["uname"] {
		if len(row) == 4 {
			t.setSystem(row[0], row[1], row[2], row[3])
		}
	}
	t.setAddresses(rows)
	return t.Value
}

func (t *tree) setSystem(kernel, node, release, hardware string) {
	architecture := hardware
	if hardware == "x86_64" && t.Get("os").Get("family").Str() == "Debian" {
		architecture = "amd64"
	}
	hostname, _, _ := strings.Cut(node, ".")
	// Where /etc/hosts lists the name after localhost, hostname -f says that.
	fqdn := t.Get("networking").Get("fqdn").Str()
	if !strings.HasPrefix(fqdn, hostname+".") || strings.Contains(node, ".") {
		fqdn = node
	}
	_, domain, _ := strings.Cut(fqdn, ".")
	for path, text := range map[string]string{
		"kernel": kernel, "kernelrelease": release, "os.hardware": hardware, "os.architecture": architecture,
		"networking.hostname": hostname, "networking.fqdn": fqdn, "networking.domain": domain,
	} {
		t.setText(path, text)
	}
}
