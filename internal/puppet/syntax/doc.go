package syntax

import (
	"regexp"
	"slices"
	"strings"
)

// Doc is what the comment right above a definition says.
type Doc struct {
	// Text is the comment without its tags.
	Text       string
	Summary    string
	Parameters map[string]string
	Private    bool
}

// A parameter's type may stand in brackets before or after its name.
var parameterTag = regexp.MustCompile(`^(?:\[.*?\]\s+)?\$?(\w+)(?:\s+\[.*?\](?:\s|$))?\s*((?s).*)`)

// docAbove reads the comment lines that end on the line before offset.
func docAbove(text string, offset int) Doc {
	var lines []string
	for end := strings.LastIndexByte(text[:offset], '\n'); end >= 0; {
		start := strings.LastIndexByte(text[:end], '\n')
		line, isComment := strings.CutPrefix(strings.TrimSpace(text[start+1:end]), "#")
		if !isComment {
			break
		}
		lines, end = append(lines, strings.TrimPrefix(line, " ")), start
	}
	slices.Reverse(lines)

	var prose, tags []string
	inTag := false
	for _, line := range lines {
		switch {
		case strings.HasPrefix(line, "@"):
			tags, inTag = append(tags, line), true
		case inTag && (line == "" || line[0] == ' ' || line[0] == '\t'):
			tags[len(tags)-1] += "\n" + strings.TrimSpace(line)
		default:
			prose, inTag = append(prose, line), false
		}
	}
	doc := Doc{Text: strings.TrimSpace(strings.Join(prose, "\n")), Parameters: map[string]string{}}
	for _, tag := range tags {
		name := strings.Fields(tag)[0]
		content := strings.TrimSpace(tag[len(name):])
		switch name {
		case "@summary":
			doc.Summary = strings.Join(strings.Fields(content), " ")
		case "@api":
			doc.Private = content == "private"
		case "@private":
			doc.Private = content != "false"
		case "@param":
			if parts := parameterTag.FindStringSubmatch(content); parts != nil {
				doc.Parameters[parts[1]] = parts[2]
			}
		}
	}
	return doc
}
