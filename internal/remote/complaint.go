package remote

import (
	"errors"
	"regexp"
)

// A complaint is what a tool on the host printed as it failed.
type complaint string

func (c complaint) Error() string { return string(c) }

var (
	toolAndPath  = regexp.MustCompile(`^(?:stat|cat): .*: `)
	stagePattern = regexp.QuoteMeta(stagePrefix) + `[\w.-]+`
	makingStage  = regexp.MustCompile(`^mkdir: .*?\./(.*?)` + stagePattern + `\S*: `)
	withinStage  = regexp.MustCompile(`(\./)?` + stagePattern + `/`)
)

// reasonOnly cuts a complaint about one file down to its reason, for a caller that names the file.
func reasonOnly(err error) error {
	if said, ok := errors.AsType[complaint](err); ok {
		return complaint(toolAndPath.ReplaceAllString(string(said), ""))
	}
	return err
}

// withoutStages rewords a complaint so that it names no staging folder, which the user never sees.
func withoutStages(said string) string {
	if parts := makingStage.FindStringSubmatch(said); parts != nil {
		reason := said[len(parts[0]):]
		if folder := parts[1]; folder != "" {
			return folder + ": " + reason
		}
		return reason
	}
	return withinStage.ReplaceAllString(said, "")
}
