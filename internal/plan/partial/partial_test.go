package partial_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"starter/internal/inventory"
	"starter/internal/plan"
	"starter/internal/plan/outline"
	"starter/internal/plan/partial"
	"starter/internal/steps"
)

const site = `starter: 1
steps:
  - {name: provision, terraform: apply}
  - {name: web, lookup: a.b}
  - {name: enough, guard: size(groups.web) > 1}
  - {name: password, secret: db}
  - {name: unused, eval: steps.provision.outputs}
  - {name: version, targets: web, command: version, read_only: true}
  - {name: settings, eval: "steps.password.value + steps.version.results[0].stdout"}
  - {name: build, targets: web, command: build}
  - {name: sub, plan: sub.yaml}
  - {name: config, targets: web, content: "${{ steps.settings.value }}${{ steps.sub.value }}", destination: /a}
  - {name: reload, targets: web, command: reload, on_change: config}
  - {name: publish, targets: web, command: "publish ${{ steps.build.stdout }}"}
  - {name: cron, targets: web, content: x, destination: /b}
  - {name: edited, eval: steps.cron.changed}
  - {name: hangup, targets: web, command: hangup, when: steps.edited.value}
  - name: roll
    targets: web
    batch: 1
    steps:
      - {name: before, command: before}
      - {name: drain, command: drain}
      - {name: restart, command: restart}
      - {name: restore, command: restore, undoes: drain, always: true}
  - name: backup
    targets: web
    steps:
      - {name: dump, command: dump}
      - {name: tidy, command: tidy, always: true}
      - {name: said, message: done, always: true}
`

func compile(t *testing.T) *plan.Plan {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "plan.yaml"), []byte(site), 0o600))
	const sub = "starter: 1\nsteps: [{name: work, targets: web, command: work}, {name: sum, eval: 1}]\nreturn: ${{ steps.sum.value }}"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "sub.yaml"), []byte(sub), 0o600))
	hosts, _ := inventory.Load("", inventory.Options{})
	compiled, problems := plan.Compile(dir+"/plan.yaml", plan.Options{Kinds: (&steps.Project{}).Kinds(), Known: hosts})
	require.NoError(t, problems.Err())
	return compiled
}

// selection reads words such as "only=a skip=b".
func selection(flags string) (s outline.Selection) {
	for word := range strings.FieldsSeq(flags) {
		switch flag, step, _ := strings.Cut(word, "="); flag {
		case "only":
			s.Only = append(s.Only, step)
		case "skip":
			s.Skip = append(s.Skip, step)
		default:
			s.From = step
		}
	}
	return s
}

func TestChosenStepsBringWhatTheyNeed(t *testing.T) {
	compiled := compile(t)
	for flags, want := range map[string]string{
		"only=provision":                    "provision",
		"only=build":                        "web enough build",
		"only=build skip=enough":            "web build",
		"only=config":                       "web enough password version settings sub sub/sum config",
		"only=reload":                       "web enough reload",
		"only=hangup":                       "web enough edited hangup",
		"only=cron skip=hangup":             "web enough cron",
		"only=before":                       "web enough roll roll/before",
		"only=dump only=tidy":               "web enough backup backup/dump backup/tidy",
		"from=drain skip=backup only=build": "web enough build roll roll/drain roll/restart roll/restore",
	} {
		part, err := partial.Choose(compiled, selection(flags))
		require.NoError(t, err, flags)
		var runs []string
		for path := range compiled.All() {
			if !part.LeftOut[path] {
				runs = append(runs, string(path))
			}
		}
		assert.Equal(t, want, strings.Join(runs, " "), flags)
	}
}

func TestUnsafeChoicesAreRefused(t *testing.T) {
	compiled := compile(t)
	for flags, want := range map[string]string{
		"only=biuld":                `--only biuld: the plan has no step "biuld"` + "\n" + `  did you mean "build"?`,
		"from=nothing":              "--from nothing: the plan has no step",
		"skip=build@web1":           "choose hosts with --limit",
		"only=build skip=build":     "leaves no step",
		"only=publish":              "publish uses the result of build, which is left out\n  add --only build",
		"only=config skip=password": "take away --skip password",
		"only=restart":              "roll/restart cannot run without roll/drain, which prepares for it",
		"from=restart":              "add --only roll/drain",
		"only=drain":                "cannot run without roll/restore, which undoes drain",
		"skip=restore":              "take away --skip roll/restore",
		"only=dump":                 "cannot run without backup/tidy, which always follows it",
		"only=cron":                 "hangup is left out, and would never learn that cron has changed something",
	} {
		_, err := partial.Choose(compiled, selection(flags))
		assert.ErrorContains(t, err, want, flags)
	}
}

func TestARefusalOffersOnlyASkipThatWorks(t *testing.T) {
	compiled := compile(t)
	_, err := partial.Choose(compiled, selection("skip=restore"))
	require.Error(t, err)
	assert.Regexp(t, `(?m)or leave both out with --skip roll$`, err.Error())
	_, err = partial.Choose(compiled, selection("only=restart"))
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "--skip")
}
