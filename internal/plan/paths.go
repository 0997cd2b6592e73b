package plan

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/base/lists"
	"starter/internal/base/pathname"
	"starter/internal/base/value"
)

// Locate returns the plan file that arg names: itself, or the plan.yaml in it.
func Locate(arg string) (string, error) {
	file := arg
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		file = filepath.Join(arg, defaultFile)
	}
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return "", diag.Problem{Cause: "there is no plan at " + file, Remedy: suggestFile(file, "name a plan file, or a folder with a "+defaultFile)}
	}
	return file, nil
}

// Resolve makes a local path absolute: from the home folder after ~, else from the plan's folder.
func (s *source) Resolve(path string) (string, error) { return pathname.Resolve(s.plan.Dir, path) }

// AsPath takes a local path, and makes it absolute.
func (s *source) AsPath() Conversion[string] { return Refined(AsPlainPath, s.Resolve) }

var shellStart = regexp.MustCompile(`^(~[^/]+|\$[A-Za-z_{][^/]*)`)

// AsPlainPath refuses a start that only a shell would expand, where a folder of that very name would be made.
var AsPlainPath = Refined(AsName, func(path string) (string, error) {
	if start := shellStart.FindString(path); start != "" {
		return "", fmt.Errorf("no shell reads a path, so %s would be taken as a name\n  write the whole path, or start it with ~/ for the user's own home, or with ./ if that is the name", start)
	}
	return path, nil
})

// Shown returns an absolute path as messages show it: the way that the plan itself was named.
func (s *source) Shown(path string) string {
	relative, err := filepath.Rel(s.plan.Dir, path)
	if err != nil {
		return path
	}
	shown := filepath.Join(filepath.Dir(s.name), relative)
	if absolute, err := filepath.Abs(shown); err != nil || absolute != path || len(shown) > len(path) {
		return path
	}
	return shown
}

// PathKind is what a path must lead to.
type PathKind string

// The values of PathKind.
const (
	AFile         PathKind = "file"
	AFolder       PathKind = "folder"
	AFileOrFolder PathKind = "file or folder"
)

var usesRun = regexp.MustCompile(`(?s)\$\{\{.*\b(run|steps)\b`)

// Path compiles a key that names something local, which must exist if the path is constant.
func (r *Reader) Path(key string, c Conversion[string], want PathKind) Field[string] {
	f := Key(r, key, c)
	r.step.MayReadOwnOutput = r.step.MayReadOwnOutput || usesRun.MatchString(r.node.Get(key).Text())
	if path, ok := f.Known(); ok {
		f.constant = r.use(f.data.pos, r.node.Get(key).Text(), path, want)
	}
	return f
}

// Paths is Path for a key that names several, which written converts to paths as they were typed.
func (r *Reader) Paths(key string, written Conversion[[]string], want PathKind) Field[[]string] {
	f := Key(r, key, Refined(written, func(paths []string) ([]string, error) {
		return lists.TryMap(paths, func(path string) (string, error) { return r.AsPath().Apply(value.String(path)) })
	}))
	if paths, ok := f.Known(); ok {
		typed, _ := written.Apply(f.data.constant()) // it has been converted once already
		for i, path := range paths {
			r.use(f.data.pos, typed[i], path, want)
		}
	}
	return f
}

// use notes that the plan reads path, which it names as written, and reports whether that exists.
func (s *source) use(pos diag.Pos, written, path string, want PathKind) bool {
	if !filepath.IsAbs(written) && !strings.HasPrefix(written, "~") {
		s.plan.Uses = append(s.plan.Uses, path)
	}
	return s.exists(pos, path, want)
}

func (s *source) exists(pos diag.Pos, path string, want PathKind) bool {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		s.problems.Add(pos, fmt.Sprintf("there is no %s %s", want, s.Shown(path)), suggestFile(path, adviseOnMissing(s.Shown(path))))
	case err != nil:
		s.problems.Add(pos, err.Error(), "")
	case want == AFile && !info.Mode().IsRegular() || want == AFolder && !info.IsDir():
		s.problems.Add(pos, fmt.Sprintf("%s is not a %s", s.Shown(path), want), "name a "+string(want))
	default:
		return true
	}
	return false
}

// adviseOnMissing says what a path that names nothing was probably meant to be.
func adviseOnMissing(path string) string {
	switch {
	case strings.Contains(path, "*"):
		return "a path is not a pattern: name the folder, or list the files in for_each"
	case strings.Contains(path, " -"):
		return `name only the file; a script's arguments go in "arguments"`
	}
	return "paths start from the plan's folder; write one that an earlier step makes as ${{ run.dir }}/…"
}

// suggestFile names the neighbour that path most likely misspells, or else returns otherwise.
func suggestFile(path, otherwise string) string {
	neighbours, _ := os.ReadDir(filepath.Dir(path)) // a folder that cannot be listed offers none
	names := lists.Map(neighbours, fs.DirEntry.Name)
	for _, name := range names {
		if strings.TrimSuffix(name, filepath.Ext(name)) == filepath.Base(path) {
			return fmt.Sprintf("did you mean %q?", name)
		}
	}
	return cmp.Or(diag.DidYouMean(filepath.Base(path), names), otherwise)
}
