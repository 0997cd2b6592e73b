package session

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"sync"
)

//go:embed sh/*.sh
var hostFiles embed.FS

// shellLibrary is what each new shell reads first.
var shellLibrary = sync.OnceValue(func() string {
	lines := []string{"_login_files='" + strings.Join(loginFiles, " ") + "'"}
	names, _ := fs.Glob(hostFiles, "sh/*.sh") // reading embedded files cannot fail
	for _, name := range names {
		source, _ := hostFiles.ReadFile(name)
		lines = append(lines, Statements(string(source))...)
	}
	text := strings.Join(lines, "\n") + "\n"
	// bash reads its script with one system call for each byte, and a known length with few. Other shells go on as usual.
	return fmt.Sprintf(`[ -z "$BASH_VERSION" ] || { read -r -N %d _text 2>/dev/null && eval "$_text"; }`+"\n", len(text)) + text
})

// Statements gives the lines of a shell file without its comments, blank lines and indentation.
func Statements(source string) (lines []string) {
	for line := range strings.SplitSeq(source, "\n") {
		if line = strings.TrimLeft(line, "\t"); line != "" && !strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	return lines
}
