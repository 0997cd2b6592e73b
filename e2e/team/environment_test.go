package team

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/testkit/clitest"
)

// A key pair of age, made for this test and protecting nothing.
const (
	ageRecipient = "age1etr952jz43yanaglsq20wu302pftahsrpps8nfyz5lxn259dv9rs4952jc"
	ageIdentity  = "AGE-SECRET-KEY-1YZRLQ6ZXYWJXVL3CNAGJZFM3ZMFKSR2GC3ZZ8FYLE9GYFXQC9D6QX56LX2"
)

func TestAnEnvironmentTiesParametersToAnInventoryAndAnEstate(t *testing.T) {
	t.Parallel()
	user := clitest.NewUser(t)
	user.Write("plan.yaml", planText(`
parameters:
  size: {type: Integer, default: 1}
  motto: {type: String, default: none}
  ok: {type: Boolean, default: true}
steps:
  - {name: token, secret: token}
  - {name: note, command: "cd `+user.Dir+`; echo ${{ target.name }} ${{ params.size }} ${{ params.motto }} >>seen; cat >token-${{ target.name }}", stdin: "${{ steps.token.value }}", targets: web}
  - {guard: params.ok}
`))
	for _, name := range []string{"prod", "staging"} {
		user.Write("environments/"+name+"/inventory.yaml", "groups: [{name: web, targets: [{name: "+name+"1, config: {transport: local}}]}]")
	}
	user.Write("inventory.yaml", "groups: [{name: web, targets: [wrong.invalid]}]")
	user.Write("environments/prod/params.yaml", "\ufeffsize: {_plugin: env_var, var: SIZE}\r\nmotto: steady\r\nok: no\r\n")
	user.Env = []string{"SIZE=3"}

	prod := user.Run("run", ".", "--environment", "prod", "motto=given", "--format", "json").Exits(1).Document().ID
	user.Run("run", ".", "--environment", "staging", "ok=false").Exits(1)
	require.Equal(t, "prod1 3 given\nstaging1 1 none\n", user.Read("seen"))
	require.NotEqual(t, user.Read("token-prod1"), user.Read("token-staging1"))
	user.Run("resume", prod, "--environment", "staging").Exits(2, "not of the environment staging")
	user.Write("environments/prod/params.yaml", "size: 3\nmotto: steady")
	user.Run("resume", "--environment", "prod").Exits(0, prod)
	require.Len(t, decode[[]struct{}](t, line(user.Run("runs", "--environment", "prod", "--format", "json"))), 1)
	user.Run("status", prod).Exits(0, "@prod")

	user.Run("inventory", "show", "--environment", "staging").Exits(0, "staging1")
	user.Run("validate", ".", "--environment", "prod").Exits(0)
	user.Run("validate", ".", "--environment", "prd").Exits(2, `"prod"`)
	user.Run("validate", ".", "--environment", "../prod").Exits(2, "cannot name an environment")
	user.Write("environments/prod/params.yaml", "size: large\nmoto: steady")
	user.Run("validate", ".", "--environment", "prod").Exits(2, "params.yaml:2", `"motto"`, "expected Integer")
	user.Write("day2/other.yaml", planText("steps: [{eval: '1'}]"))
	user.Run("validate", "day2/other.yaml", "--environment", "prod").Exits(0, "does not take")
	user.Write("environments/test/params.yml", "size: 2")
	user.Run("run", ".", "--environment", "test").Exits(2, "name it params.yaml")
	user.Write("environments/test/params.yaml", "size: 2")
	user.Run("run", ".", "--environment", "test").Exits(2, "has no inventory.yaml")
}

func TestAParameterFromSOPSIsASecret(t *testing.T) {
	t.Parallel()
	user := clitest.NewUser(t)
	user.Write("secrets.yaml", "database: {login: correct-horse, port: 5432}\n")
	output(t, exec.Command("sops", "--encrypt", "--age", ageRecipient, "--in-place", filepath.Join(user.Dir, "secrets.yaml")))
	user.Write("plan.yaml", planText(`
parameters: {login: {type: String}, port: {type: String}, ok: {type: Boolean, default: false}}
steps:
  - {name: show, command: "cat | tee `+user.Dir+`/got", stdin: "${{ params.login }}:${{ params.port }}", targets: localhost}
  - {guard: params.ok}
return: ${{ params.login }}
`))
	user.Write("p.yaml", "login: {_plugin: sops, filepath: secrets.yaml, field: database.login}\nport: {_plugin: sops, filepath: secrets.yaml, field: database.port}")
	user.Run("run", ".", "--params", "@p.yaml").Exits(2, "p.yaml:1", "sops cannot decrypt")
	user.Env = []string{"SOPS_AGE_KEY=" + ageIdentity}
	user.Run("run", ".", "--params", "@p.yaml").Exits(1)
	require.Equal(t, "correct-horse:5432", user.Read("got"))

	user.Write("p.yaml", "{_plugin: sops, filepath: secrets.yaml, field: database}")
	user.Run("run", ".", "--params", "@p.yaml", "--dry-run").Exits(1, "show")
	user.Write("p.yaml", "login: {_plugin: sops, filepath: secrets.yaml, field: database.logn}")
	user.Run("run", ".", "--params", "@p.yaml").Exits(2, `no field "database.logn"`, `"login"`)

	// A resume has the value, and still knows it for a secret, with neither the file nor the key.
	require.NoError(t, os.Remove(filepath.Join(user.Dir, "secrets.yaml")))
	user.Run("resume", "ok=true").Exits(0, "[sensitive]")
	user.Run("status").Exits(0, "login=[sensitive]")
	nowhereIn(t, user.State+"/store", "correct-horse")
}

func TestEnvironmentsDoNotShareATerraformStateUnasked(t *testing.T) {
	t.Parallel()
	user := clitest.NewUser(t)
	for _, name := range []string{"prod", "staging"} {
		user.Write("environments/"+name+"/inventory.yaml", "targets: []")
	}
	user.Write("main.tf", `resource "terraform_data" "machine" {}`)
	user.Write("plan.yaml", planText("steps: [{terraform: apply}]"))
	user.Run("run", ".", "--environment", "staging").Exits(1, "would share this step's Terraform state", "run.environment")
	require.NoFileExists(t, filepath.Join(user.Dir, "terraform.tfstate"))

	user.Write("build.pp", `plan build(Optional[String] $state = undef) { run_task('terraform::apply', 'localhost', dir => '.', state => $state) }`)
	for _, state := range []string{"state=null", "state=products.tfstate"} {
		user.Run("run", "build.pp", state, "--environment", "prod").Exits(1, "would share this step's Terraform state", "TF_WORKSPACE=prod")
	}
	require.NoFileExists(t, filepath.Join(user.Dir, "terraform.tfstate"))
	user.Run("run", "build.pp", "state=prod.tfstate", "--environment", "prod").Exits(0)
	require.Contains(t, user.Read("prod.tfstate"), "machine")

	user.Write("plan.yaml", planText("steps: [{terraform: apply, workspace: '${{ run.environment }}'}]"))
	for _, name := range []string{"prod", "staging"} {
		user.Run("run", ".", "--environment", name, "--auto-approve").Exits(0)
		require.Contains(t, user.Read("terraform.tfstate.d/"+name+"/terraform.tfstate"), "machine")
	}
}
