//go:build linux

package pe_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/testkit/manualtest"
)

// guide returns the console blocks of the guide.
func guide(t *testing.T) (copying, building, peadm manualtest.Block) {
	blocks := manualtest.Blocks(manualtest.Read(t, "docs/guides/puppet-enterprise.md"))
	require.Len(t, blocks, 3, "each block needs a test")
	return blocks[0], blocks[1], blocks[2]
}

func TestTheGuide(t *testing.T) {
	t.Parallel()
	copying, building, _ := guide(t)
	e := newEstate(t)
	reader := manualtest.Reader{Dir: t.TempDir(), Env: e.Command().Env}
	reader.Env = append(reader.Env, strings.Replace(e.Env[0], "PATH=", "PATH="+filepath.Dir(e.Binary)+":", 1))
	reader.Follow(t, copying)
	reader.Dir = filepath.Dir(e.Dir) // where the same copy has been filled in
	reader.Follow(t, building)
	require.Empty(t, e.world.Refusals())
	e.expect(map[string]string{"server-1": isPrimary})
	require.FileExists(t, filepath.Join(e.Home, "pe-passwords"))
}
