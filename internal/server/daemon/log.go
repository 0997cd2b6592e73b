package daemon

import (
	"os"
	"runtime/debug"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"gopkg.in/natefinch/lumberjack.v2"

	"starter/internal/server"
)

const (
	logMegabytes = 5
	crashFile    = "crash.log"
	crashBytes   = 1 << 20
)

// openLog sends everything that the process logs to a file of bounded size. Temporal reports some
// failures to start by logging them and exiting, so fatal entries also go to standard error.
func openLog(folder server.Folder) (*zap.Logger, error) {
	format := zap.NewProductionEncoderConfig()
	format.EncodeTime = zapcore.ISO8601TimeEncoder
	file := &lumberjack.Logger{Filename: folder.Path(server.LogFile), MaxSize: logMegabytes, MaxBackups: 1}
	toFile := zapcore.NewCore(zapcore.NewConsoleEncoder(format), zapcore.AddSync(file), zap.InfoLevel)
	toCaller := zapcore.NewCore(zapcore.NewConsoleEncoder(zapcore.EncoderConfig{MessageKey: "message"}), os.Stderr, zap.FatalLevel)
	// Sampling keeps one repeated error from pushing everything else out of the log.
	logger := zap.New(zapcore.NewTee(zapcore.NewSamplerWithOptions(toFile, time.Minute, 20, 1000), toCaller))
	zap.RedirectStdLog(logger)
	logger.Info("starting")
	return logger, keepCrashes(folder.Path(crashFile))
}

// keepCrashes saves the Go runtime's last words, which no logger sees.
func keepCrashes(path string) error {
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if info, err := os.Stat(path); err == nil && info.Size() > crashBytes {
		flags |= os.O_TRUNC
	}
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return debug.SetCrashOutput(file, debug.CrashOptions{})
}
