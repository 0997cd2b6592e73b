package kind

import (
	"starter/internal/base/value"
	"starter/internal/puppet/task"
)

// TaskValue returns the value of a Puppet task that has exited. It reads stderr only if stdout is empty.
func TaskValue(stdout, stderr value.Value, exitCode int) value.Value {
	if stdout.Str() != "" {
		stderr = value.Value{}
	}
	return value.Map(task.Interpret(stdout.Str(), stderr.Str(), exitCode))
}
