package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPartOfAPlan(t *testing.T) {
	w := newWorld(t, 2)
	w.plan(`
steps:
  - targets: hosts
    steps:
      - name: config
        destination: ~/members
        content: |
          ${{ for host in groups.hosts }}
          ${{ host.name }}
          ${{ end }}
      - {name: reload, command: echo reload >>tally && test -e mended, on_change: config}
      - {name: mend, needs: [], command: touch mended, unless: test -e mended, when: params.mend}
  - {name: last, message: done}
parameters: {mend: {type: Boolean, default: false}}
`)
	w.Run("run", ".", "--only", "confg").Exits(2, `did you mean "config"?`)
	w.Run("check", ".", "--limit", "hots1").Exits(2, "--limit hots1", `did you mean "host1"?`)
	w.Run("run", ".", "--limit", "").Exits(2, "--limit")

	w.Run("run", ".", "--only", "config").Exits(0, "It is partial: --only ", "owed to the hosts that have changed")
	w.Run("check", ".", "--limit", "host2", "--from", "reload").Exits(4, "reload on host2", "It is partial: --limit host2 --from ")
	full := w.Run("run", ".", "--format", "json").Exits(1).Document().ID
	partial := w.Run("run", ".", "--limit", "host1", "--skip", "config", "--format", "json").Exits(1, `"partial":{"limit":["host1"]`).Document().ID
	assert.Contains(t, w.Run("status", full).Stdout, "Never ran: last")
	assert.NotContains(t, w.Run("run", ".", "--limit", "host2", "--only", "reload").Exits(1).String(), "Never ran")
	w.Run("run", ".", "--only", "mend", "mend=true").Exits(0)
	w.Run("resume", partial, "--redo", "config").Exits(2, "the run is partial")
	w.Run("resume", partial).Exits(0, "It is partial: --limit host1")
	w.Run("check", ".", "--limit", "!host2").Exits(0)
	w.Run("runs").Exits(0, "partial")
	assert.NotContains(t, w.Run("resume", full).Exits(0).Stdout, "partial")
	w.Run("check", ".").Exits(0)
}
