package daemon

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"starter/internal/server"
)

func TestLogIsBounded(t *testing.T) {
	folder := server.Folder(t.TempDir())
	logger, err := openLog(folder)
	require.NoError(t, err)
	for entry := range 4 * logMegabytes {
		logger.Warn(strings.Repeat("!", entry+1), zap.String("detail", strings.Repeat("x", 1<<20)))
	}
	var size int64
	// Old files are removed in the background.
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		entries, err := os.ReadDir(string(folder))
		require.NoError(t, err)
		size = 0
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		if size > 0 && size <= 2*logMegabytes<<20 {
			return
		}
	}
	t.Errorf("the logs take %d bytes", size)
}
