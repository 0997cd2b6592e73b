package boltplans_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPuppetDBsAnswersAreKeptForAResume(t *testing.T) {
	w := newWorld(t, 2)
	var asked atomic.Int64
	replies := map[string]string{
		`/pdb/query/v4 {"query":"nodes[certname] {}"}`:                        `[{"certname": "host1"}]`,
		`/pdb/query/v4 {"query":["from","nodes"]}`:                            `[]`,
		`/pdb/query/v4/facts {"query":["in","certname",["array",["host1"]]]}`: `[{"certname": "host1", "name": "os", "value": {"family": "Debian"}}]`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		asked.Add(1)
		body, _ := io.ReadAll(request.Body)
		if rows, known := replies[request.URL.Path+" "+strings.TrimSpace(string(body))]; known {
			_, _ = io.WriteString(reply, rows)
		} else {
			http.Error(reply, "cannot parse "+string(body), http.StatusBadRequest)
		}
	}))
	defer server.Close()
	w.Write("bolt-project.yaml", fmt.Sprintf("name: my\npuppetdb: {server_urls: [%q]}\n", server.URL))
	w.plan("", `
		$names = puppetdb_query('nodes[certname] {}').map |$row| { $row['certname'] }
		$none = puppetdb_query(['from', 'nodes'])
		$known = puppetdb_fact($names)
		$refused = catch_errors() || { puppetdb_query('nonsense') }
		run_command("TALLY ${known['host1']['os']['family']}", $names)
		run_command('NEED go', $names)
		return [$names, $none, $known, $refused.kind]`)
	w.Run("run", "my").Exits(1, "my/command_test failed")
	assert.EqualValues(t, 4, asked.Load(), "the number of queries")

	w.give("go")
	assert.Equal(t, `[["host1"],[],{"host1":{"os":{"family":"Debian"}}},"bolt/puppetdb-error"]`, w.resumed().Text())
	assert.EqualValues(t, 5, asked.Load(), "the number of queries, with the one that failed asked again")
	w.tallies("Debian", "")

	w.plan("", `$t = Target.new('name' => 'named', 'uri' => 'host1') run_plan('puppetdb_fact', $t) return $t.facts`)
	w.gives(`{"os": {"family": "Debian"}}`, "my")
}
