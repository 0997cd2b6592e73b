package masterless

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"starter/internal/base/checksum"
	"starter/internal/base/diag"
	"starter/internal/base/memo"
	"starter/internal/base/value"
	"starter/internal/host"
	"starter/internal/inventory"
	"starter/internal/puppet"
	"starter/internal/puppet/puppetdb"
	"starter/internal/puppet/ruby"
	"starter/internal/puppet/task"
)

var (
	//go:embed workspace.rb
	workspaceSource string
	//go:embed apply.rb
	applySource string
	//go:embed question.rb
	questionSource string
	//go:embed block.rb
	blockSource string
	//go:embed start.rb
	startSource string
	//go:embed eyaml.rb
	eyamlSource []byte
)

// Bundle is a project's modules and data, read once for all hosts. It is safe for concurrent use.
type Bundle struct {
	library   *library
	hierarchy *hierarchy
	scratch   string
	packs     memo.Once[string, *host.Tree]
	// These are read only for an apply that uses PuppetDB.
	mainManifest func() (Manifest, error)
	moduleCode   func() statements
}

// Open reads a project. scratch is a local folder for files on their way out, which the caller removes.
func Open(project Project, scratch string) (*Bundle, error) {
	hierarchy, err := readHierarchy(project.HieraConfig, root{project.Root, project.Move})
	if err != nil {
		return nil, err
	}
	library, err := readLibrary(project, hierarchy)
	return &Bundle{
		library: library, hierarchy: hierarchy, scratch: scratch, moduleCode: sync.OnceValue(library.statements),
		mainManifest: sync.OnceValues(func() (Manifest, error) { return ReadManifest(project.MainManifest) }),
	}, err
}

// ReadDataWith has Hiera's data files read by this function. It must be called before Job.
func (b *Bundle) ReadDataWith(read func(path string) ([]byte, error)) {
	for _, l := range b.hierarchy.locations {
		l.readFile = read
	}
}

// ModulesDigest covers the content of the modules.
func (b *Bundle) ModulesDigest() string { return strings.Join(b.library.listings, " ") }

// order is what apply.rb reads from its standard input.
type order struct {
	Certname        string               `json:"certname"`
	Noop            bool                 `json:"noop"`
	FactsOnly       bool                 `json:"facts_only"`
	Settings        Settings             `json:"settings"`
	Variables       map[string]string    `json:"variables"`
	Objects         json.RawMessage      `json:"objects,omitempty"`
	TrustedExternal value.Fields         `json:"trusted_external,omitempty"`
	Resources       *[]string            `json:"resources,omitempty"`
	Facts           value.Value          `json:"facts"`
	GivenFactsWin   bool                 `json:"given_facts_win"`
	HieraConfig     string               `json:"hiera_config"`
	Secrets         map[string]decrypted `json:"secrets"`
	Withholds       bool                 `json:"withholds"`
	Listings        []string             `json:"listings"`
	Files           []entry              `json:"files"`
	CollectorError  string               `json:"collector_error"`
	PuppetDB        puppetDBUse          `json:"puppetdb,omitempty"`

	// The rest has no bearing on what the apply does.
	Choosers   []string          `json:"choosers,omitempty"`
	LocalNames map[string]string `json:"local_names"`
	Warnings   []string          `json:"warnings"`
	Unshared   []string          `json:"unshared"`
	Catalog    bool              `json:"catalog,omitempty"`
	Cache      string            `json:"cache"`
	Pack       string            `json:"pack"`
	Key        []byte            `json:"key"`
}

// Job is an apply on one host.
type Job struct {
	// ConnectPuppetDB gives the project's PuppetDB. It is called only if the host makes a request of that.
	ConnectPuppetDB func(ctx context.Context, instance string) (*puppetdb.Client, error)
	// Mask hides the run's secrets, which are kept out of PuppetDB.
	Mask func(value.Value) value.Value

	bundle *Bundle
	ruby   string
	order  order
	// types is the Ruby that defines Bolt's types, for a plan's block.
	types string
	// certain is the Hiera data that goes with the order, and withheld what the host may ask for.
	certain, withheld []*dataFile
	standing          standing
	broker            broker
}

// Job works out what one host is to be sent. It does not reach the host.
func (b *Bundle) Job(request Request, target *inventory.Target) (*Job, error) {
	o := order{
		Certname: target.Name, Noop: request.Noop, FactsOnly: request.FactsOnly, Settings: request.Settings,
		Variables: map[string]string{}, Facts: value.Map(target.Facts), GivenFactsWin: request.TargetFactsWin,
		Listings: b.library.listings, CollectorError: collectsExported + "; " + collectsExportedRemedy,
		LocalNames: maps.Clone(b.library.folders), Unshared: request.Withheld, Objects: request.Objects,
		TrustedExternal: request.TrustedExternal.Map(), Resources: request.Resources, Catalog: request.WantsCatalog,
	}
	o.Settings.ShowDiff = cmp.Or(o.Settings.ShowDiff, &request.Noop)
	j := &Job{bundle: b, ruby: strings.Join(task.Host{Options: target.Options()}.Interpreter(".rb"), " "), order: o}
	if request.FactsOnly {
		return j, nil
	}
	if request.InPlan {
		j.types = ruby.TypesSource() + blockSource
	}
	if request.ExternalTrust && !request.InPlan {
		return nil, diag.Problem{
			Cause:  "the project has a trusted-external-command, but $trusted['external'] would be empty in an apply",
			Remedy: "apply the code from a Bolt plan's apply block, or give that data as vars or facts in the inventory and remove the setting",
		}
	}
	for name, v := range target.Vars {
		o.Variables[name] = puppet.Literal(puppet.FromData(v))
	}
	maps.Copy(o.Variables, request.Variables)
	j.standing = standingOf(target, o.Variables)
	certain, withheld, err := b.hierarchy.dataFor(j.standing)
	if err != nil {
		return nil, err
	}
	data, err := b.hierarchy.gather(certain)
	if err != nil {
		return nil, err
	}
	j.certain, j.withheld, o.Withholds = certain, withheld, len(withheld) > 0
	o.Secrets, o.Warnings, o.LocalNames[hieraFolder] = data.Secrets, b.hierarchy.warnings, ""
	o.Files = slices.Concat(b.library.private, data.Files, []entry{privateFile("modules/starter_apply/lib/puppet/functions/starter_apply/eyaml.rb", eyamlSource)})
	if b.hierarchy.file != "" {
		o.HieraConfig = hieraFolder + b.hierarchy.root.off(b.hierarchy.file)
	}
	for i, code := range request.Manifest {
		path := fmt.Sprintf("manifests/%06d.pp", i)
		o.Files, o.LocalNames[path] = append(o.Files, privateFile(path, []byte(code.source()))), code.Pos.File
	}
	j.order = o
	if request.Settings.Storeconfigs || request.QueriesPuppetDB {
		j.usePuppetDB(request)
	}
	return j, nil
}

// Digest covers all that decides what the apply does. The line on which the code starts does not.
func (j *Job) Digest() (string, error) {
	o := j.order
	o.LocalNames, o.Warnings, o.Unshared, o.CollectorError, o.Settings, o.Files, o.Catalog = nil, nil, nil, "", Settings{}, nil, false
	for _, file := range j.order.Files {
		if strings.HasPrefix(file.Path, "manifests/") {
			file.Content = []byte(strings.TrimLeft(string(file.Content), "\n"))
		}
		if !strings.HasPrefix(file.Path, "modules/starter_apply/") {
			o.Files = append(o.Files, file)
		}
	}
	encoded, err := json.Marshal(o)
	for _, file := range j.withheld {
		encoded = append(encoded, file.sum...)
	}
	return checksum.Of(encoded), err
}

// Secrets returns the eyaml values that the host is sent, or may ask for.
func (j *Job) Secrets() (texts []string) {
	for _, secret := range j.order.Secrets {
		texts = append(texts, string(secret.Text))
	}
	for _, file := range j.withheld {
		for _, secret := range file.secrets {
			texts = append(texts, string(secret.Text))
		}
	}
	return texts
}

// Fill makes a journal entry run the apply, with its output sealed for transcript. Whatever the
// program writes goes beside it, into the folder that the journal removes however the job ends.
func (j *Job) Fill(job *host.Job, stock Stock, transcript *Transcript) (err error) {
	o := j.order
	o.Cache, o.Pack, o.Key = stock.cache, stock.pack, transcript.key[:]
	o.Choosers = j.bundle.hierarchy.choosers()
	o.Settings.LogLevel = cmp.Or(o.Settings.LogLevel, "notice")
	source := workspaceSource + applySource + j.types + questionSource
	if o.PuppetDB != "" {
		source += puppetDBSource
	}
	job.Program = &host.Program{Name: "apply.rb", Content: []byte("#!" + stock.ruby + "\n" + source + startSource)}
	job.Stdin, err = json.Marshal(o)
	return err
}
