package e2e

import (
	"debug/buildinfo"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/testkit/clitest"
)

// Kubernetes' client would add a quarter to the start-up of every command. Only a build tag of
// Temporal's keeps it out, and an upgrade may rename that.
func TestTheBinaryLinksNoKubernetesClient(t *testing.T) {
	info, err := buildinfo.ReadFile(clitest.NewUser(t).Binary)
	require.NoError(t, err)
	require.NotEmpty(t, info.Deps)
	for _, module := range info.Deps {
		require.NotContains(t, module.Path, "k8s.io/", "build it with `make build`")
	}
}
