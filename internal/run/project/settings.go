package project

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"starter/internal/base/diag"
	"starter/internal/base/pathname"
	"starter/internal/base/value"
	"starter/internal/base/yamlfile"
	"starter/internal/inventory"
	"starter/internal/puppet/module"
)

const defaultsFile = "bolt-defaults.yaml"

var (
	sharedKeys = []string{
		"analytics", "color", "compile-concurrency", "concurrency", "disable-warnings", "format", "log", "module-install",
		"plugin-cache", "plugin-hooks", "plugin_hooks", "plugins", "puppetdb", "puppetdb-instances", "save-rerun", "spinner", "stream",
	}
	projectKeys = []string{
		"name", "modulepath", "modules", "plans", "tasks", "policies", "hiera-config", "apply-settings", "apply_settings",
		"rerunfile", "trusted-external-command", "future", "inventoryfile", "puppetfile",
	}
	transportKeys = append(inventory.Transports(), "transport")
)

// Settings is what Bolt's configuration files say.
type Settings struct {
	// files are strongest first.
	files []*yamlfile.Node
	// connections are the files' defaults for an inventory, strongest first.
	connections []inventory.Defaults
	// ofProject is set if a project has a file among them, and old if that is a bolt.yaml.
	ofProject, old bool
}

// Node returns a setting as the strongest file gives it, or nil.
func (s Settings) Node(key string) *yamlfile.Node {
	for _, file := range s.files {
		if node := file.Get(key); node.Kind() != value.KindNull {
			return node
		}
	}
	return nil
}

// Get returns a setting. A map is merged from all the files.
func (s Settings) Get(key string) (merged value.Value) {
	for _, file := range slices.Backward(s.files) {
		if node := file.Get(key); node.Kind() != value.KindNull {
			merged = value.Merge(merged, node.Value())
		}
	}
	return merged
}

// Flag returns a setting that is true or false.
func (s Settings) Flag(key string, otherwise bool) bool {
	if on, given := s.Node(key).Bool(); given {
		return on
	}
	return otherwise
}

// ScriptInterpreters reports whether scripts are run by the inventory's interpreters, as tasks are.
func (s Settings) ScriptInterpreters() bool {
	on, _ := s.Node("future").Get("script_interpreter").Bool()
	return on
}

// Texts returns a setting that is a list, or one string.
func (s Settings) Texts(key string) []string { return s.Node(key).Texts() }

func readSettings(dir, config string, problems *diag.Problems) (s Settings) {
	if dir != "" {
		s.read(pathname.Existing(filepath.Join(dir, projectFile)), slices.Concat(sharedKeys, projectKeys), problems)
		config = cmp.Or(config, pathname.Existing(filepath.Join(dir, oldFile)))
	}
	if old := s.read(config, slices.Concat(sharedKeys, projectKeys, transportKeys), problems); old != nil {
		connection := value.Fields{}
		for _, key := range transportKeys {
			if node := old.Get(key); node != nil {
				connection[key] = node.Value()
			}
		}
		s.old, s.connections = true, []inventory.Defaults{{From: config, Config: value.Map(connection)}}
	}
	s.ofProject = len(s.files) > 0
	folders := []string{"/etc/puppetlabs/bolt"}
	if home, err := os.UserHomeDir(); err == nil {
		folders = slices.Insert(folders, 0, filepath.Join(home, ".puppetlabs", "etc", "bolt"))
	}
	for _, folder := range folders {
		path := pathname.Existing(filepath.Join(folder, defaultsFile))
		if given := s.read(path, slices.Concat(sharedKeys, []string{"inventory-config"}), problems).Get("inventory-config"); given != nil {
			s.connections = append(s.connections, inventory.Defaults{From: path, Config: given.Value()})
		}
	}
	s.check(problems)
	s.checkApplySettings(problems)
	return s
}

// read adds a file that is weaker than those before it. It returns nil for no path.
func (s *Settings) read(path string, known []string, problems *diag.Problems) *yamlfile.Node {
	if path == "" {
		return nil
	}
	file, err := yamlfile.Load(path)
	problems.AddError(diag.Pos{File: path}, err)
	if kind := file.Kind(); kind != value.KindMap && kind != value.KindNull {
		problems.Add(file.Pos, "settings must be a map, not "+kind.String(), `write them as "key: value" lines, with a space after each colon`)
	}
	for _, entry := range file.Entries() {
		switch {
		case slices.Contains(known, entry.Key):
		case slices.Contains(transportKeys, entry.Key):
			problems.Warn(entry.KeyPos, fmt.Sprintf("%q is ignored here", entry.Key), "put it under config in inventory.yaml, or inventory-config in "+defaultsFile)
		default:
			problems.Warn(entry.KeyPos, fmt.Sprintf("%q is not a setting of %s", entry.Key, filepath.Base(path)), diag.Suggest(entry.Key, known))
		}
	}
	s.files = append(s.files, file)
	return file
}

// check reports the settings that would otherwise be silently ignored.
func (s Settings) check(problems *diag.Problems) {
	expect := func(key, what string, fits func(*yamlfile.Node) bool) {
		if node := s.Node(key); node != nil && !fits(node) {
			problems.Add(node.Pos, fmt.Sprintf("%q must be %s", key, what), "")
		}
	}
	expect("name", "lower-case letters, digits and _, with a letter first", func(node *yamlfile.Node) bool { return module.IsName(node.Text()) })
	expect("concurrency", "a whole number above 0", func(node *yamlfile.Node) bool { return node.Value().Int() > 0 })
	expect("format", "human, json or rainbow", func(node *yamlfile.Node) bool {
		return slices.Contains([]string{"human", "json", "rainbow"}, node.Text())
	})
	expect("trusted-external-command", "the path of a program that exists", func(node *yamlfile.Node) bool {
		return pathname.Exists(absolute(filepath.Dir(node.Pos.File), node.Text()))
	})
	expect("modulepath", "a list of folders", func(node *yamlfile.Node) bool { return node.Kind() != value.KindMap })
	for _, key := range []string{"save-rerun", "stream"} {
		expect(key, "true or false", func(node *yamlfile.Node) bool {
			_, ok := node.Bool()
			return ok
		})
	}
}

// modules returns the module path of the project in dir, which may be "". given overrides the settings.
func (s Settings) modules(dir string, given []string) module.Path {
	path := module.Path{Project: s.Node("name").Text(), ProjectDir: dir, Dirs: slices.Clone(given)}
	if dir == "" {
		return path
	}
	listed := s.Texts("modulepath")
	switch {
	case given != nil:
		listed = nil
	case s.Node("modulepath") != nil:
	case s.old:
		listed = []string{"modules", "site-modules", "site"}
	default:
		listed = []string{"modules"}
	}
	path.Dirs = append(path.Dirs, absoluteFolders(dir, append(listed, ".modules"))...)
	return path
}
