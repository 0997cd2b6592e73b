package bolt_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"starter/internal/base/value"
	"starter/internal/testkit/clitest"
	"starter/internal/testkit/sshtest"
)

func TestTasksFollowTheSpecification(t *testing.T) {
	p := newProject(t, 1, sshtest.Options{NoExec: true})
	p.Write("tasks/echo.json", `{"description": "Says what it got", "supports_noop": true, "files": ["site/files/data/"], "parameters": {
		"n": {"type": "Integer"}, "s": {"type": "String"}, "list": {"type": "Array", "default": [1, "a"]}, "none": {"type": "Optional[String]"}}}`)
	p.Write("tasks/echo.sh", "#!/bin/sh\n"+`printf '{"stdin": %s, "env": [%s, "%s", %s, "%s"], "file": "%s"}' "$(sed 's/"_installdir":"[^"]*",//')" \
		"$PT_n" "$PT_s" "$PT_list" "${PT_none-unset}" "$(cat "$PT__installdir/site/files/data/deep/x")"`)
	p.Write("files/data/deep/x", "carried")
	assert.Equal(t, `{"env":[5,"5",[1,"a"],"unset"],"file":"carried","stdin":{"_noop":true,"_task":"site::echo","list":[1,"a"],"n":5,"s":"5"}}`, p.onHost1(0, "task", "run", "site::echo", "n=5", "s=5", "--noop").Text())

	p.Write("parameters.yaml", "\ufeffn: 7  \r\ns: 0644\r\nnone: no\r\n")
	assert.Equal(t, `[7,"0644",[1,"a"],"no"]`, p.onHost1(0, "task", "run", "site::echo", "--params", "@parameters.yaml").Get("env").Text())

	p.Write("tasks/say.sh", `printf %s "$PT_text"; echo noise >&2; exit "${PT_status:-0}"`)
	for parameters, want := range map[string]string{
		`{"text": "[1]"}`:                              `{"_output":"[1]"}`,
		`{"text": "oops", "status": 3}`:                `{"_error":{"details":{"exit_code":3},"issue_code":"TASK_ERROR","kind":"puppetlabs.tasks/task-error","msg":"The task failed with exit code 3"},"_output":"oops"}`,
		`{"text": "{\"_error\": {\"msg\": \"own\"}}"}`: `{"_error":{"details":{},"kind":"bolt/error","msg":"own"}}`,
	} {
		status := strings.Count(want, `"_error"`)
		assert.Equal(t, want, p.onHost1(status, "task", "run", "site::say", "--params", parameters).Text())
	}

	for want, args := range map[string][]string{
		"bolt/unknown-task": {"site::ecoh"}, "bolt/pal-error": {"site::echo", "n=five", "s=x"},
	} {
		assert.Equal(t, want, kindOf(document(t, p.User, 1, append([]string{"task", "run", "-t", "host1"}, args...)...)))
	}
	p.Run("task", "run", "site::say", "--noop", "-t", "host1").Exits(1, "does not support noop")

	p.Run("task", "show").Exits(0, "site::echo", "Says what it got", "puppet_agent::install")
	p.Run("task", "show", "site::echo").Exits(0, "n=<value> s=<value> [list=<value>] [none=<value>] [--noop]")
	assert.Equal(t, `[["package","Install, upgrade, remove or look at a package"]]`, document(t, p.User, 0, "task", "show", "--filter", "package").Get("tasks").Text())
	assert.Equal(t, "[files metadata module_dir name]", fmt.Sprint(document(t, p.User, 0, "task", "show", "site::echo").Keys()))
}

func TestATasksSecretsAreNeitherShownNorKept(t *testing.T) {
	p := newProject(t, 1, sshtest.Options{})
	p.Write("tasks/login.json", `{"parameters": {"password": {"type": "String", "sensitive": true}}}`)
	p.Write("tasks/login.sh", `ps -e -ww -o args >/tmp/processes; printf '{"used": "%s", "_sensitive": {"token": "made-%s"}}' "$PT_password" token`)
	assert.Equal(t, `{"_sensitive":"Sensitive [value redacted]","used":"[sensitive]"}`, p.onHost1(0, "task", "run", "site::login", "password=given-password").Text())
	shown := p.Run("logs").Exits(0, "redacted").String() + p.hosts[0].ReadFile("/tmp/processes") + p.hosts[0].Run("grep -r -h '' /home/deploy/.starter-journal || :")
	if strings.Contains(shown, "given-password") || strings.Contains(shown, "made-token") {
		t.Error(shown)
	}
}

func TestAPlanReadsATasksTrueValueWhileItsLogStaysMaskedJSON(t *testing.T) {
	p := newProject(t, 1, sshtest.Options{})
	p.Write("tasks/login.sh", `printf '\357\273\277{"pin": 246810, "long": "%2000s made\\u002dtoken", "_sensitive": ["made-token", 246810]}' ""; exit 3`)
	p.Write("plan.yaml", `starter: 1
steps:
  - {name: login, task: "site::login", targets: host1, success: "${{ result.value._error.details.exit_code == 3 }}"}
return: ${{ [steps.login.value.pin / 123405, size(steps.login.value._sensitive[0]), size(steps.login.value.long)] }}
`)
	assert.Equal(t, "[2,10,2011]", document(t, p.User, 0, "run", "plan.yaml").Get("result").Text())
	logged := p.Run("logs").Exits(0, `{"pin": "[sensitive]", `, ` [sensitive]", "_sensitive": "Sensitive [value redacted]"}`).String()
	assert.NotRegexp(t, "246810|token", logged)
}

func TestTheBundledHelpersServeTasksInRubyAndBash(t *testing.T) {
	p := newProject(t, 1, sshtest.Options{})
	p.Write("tasks/ruby.json", `{"files": ["ruby_task_helper/files/task_helper.rb"], "input_method": "stdin"}`)
	p.Write("tasks/ruby.rb", `#!/usr/bin/env ruby
require_relative '../../ruby_task_helper/files/task_helper.rb'
Class.new(TaskHelper) do
  def task(given: nil, **)
    given ? { inner: given[:key] } : raise(TaskHelper::Error.new('none given', 'site/none', { 'n' => 1 }))
  end
end.run`)
	assert.Equal(t, `{"inner":[1]}`, p.onHost1(0, "task", "run", "site::ruby", `given={"key": [1]}`).Text())
	assert.Equal(t, `{"_error":{"details":{"n":1},"kind":"site/none","msg":"none given"}}`, p.onHost1(1, "task", "run", "site::ruby").Text())

	p.Write("tasks/bash.json", `{"files": ["bash_task_helper/files/task_helper.sh"], "input_method": "environment"}`)
	p.Write("tasks/bash.sh", `#!/bin/bash
source "$(dirname $0)/../../bash_task_helper/files/task_helper.sh"
echo chatter
[ -n "$text" ] || task-fail "no text"
task-output said "$text"
task-output-json n 2
task-succeed`)
	const awkward = "a \"b\" \\ &\n\tü"
	assert.Equal(t, fmt.Sprintf(`{"n":2,"said":%q,"status":"success"}`, awkward), p.onHost1(0, "task", "run", "site::bash", "text="+awkward).Text())
	failed := p.onHost1(1, "task", "run", "site::bash")
	assert.Equal(t, "no text|chatter", failed.Get("message").Str()+"|"+failed.Get("_output").Str())
}

func TestTheBundledTasksNeedOnlyBusyBox(t *testing.T) {
	p := newProject(t, 1, sshtest.Options{BusyBox: true})
	assert.Equal(t, "Debian", p.onHost1(0, "task", "run", "facts").Get("os").Get("family").Str())
	assert.Equal(t, `{"source":null,"version":null}`, p.onHost1(0, "task", "run", "puppet_agent::version").Text())
	assert.Equal(t, `"a"\b" cannot name a service`, p.onHost1(1, "task", "run", "service", "action=start", `name=a"\b`).Get("_error").Get("msg").Str())
	assert.Equal(t, "the host has no apt, dnf, yum, zypper or apk", p.onHost1(1, "task", "run", "package", "action=status", "name=curl").Get("_error").Get("msg").Str())
}

func TestTheTerraformTasks(t *testing.T) {
	t.Parallel()
	p := &project{User: clitest.NewUser(t), t: t}
	p.Write("bolt-project.yaml", "")
	p.Write("tf/main.tf", `variable "text" {}
resource "terraform_data" "thing" { input = var.text }
output "said" { value = terraform_data.thing.output }`)
	const variables = `var={"text": "it's \"quoted\""}`
	run := func(status int, args ...string) value.Value {
		t.Helper()
		return p.items(status, append([]string{"task", "run", "-t", "localhost"}, append(args, "dir=tf")...)...)["localhost"].Get("value")
	}
	run(0, "terraform::initialize")
	assert.Equal(t, "terraform/apply-error", kindOf(run(1, "terraform::apply")))
	if said := run(0, "terraform::apply", variables).Get("stdout").Str(); !strings.Contains(said, "terraform_data.thing") {
		t.Errorf("stdout is %q", said)
	}
	run(0, "terraform::refresh", variables)
	assert.Equal(t, `{"said":{"sensitive":false,"type":"string","value":"it's \"quoted\""}}`, run(0, "terraform::output").Text())

	assert.Equal(t, "starter/waiting", kindOf(run(1, "terraform::destroy", variables)))
	assert.Equal(t, "[said]", fmt.Sprint(run(0, "terraform::output").Keys()))
	run(0, "terraform::destroy", variables, "--auto-approve")
	assert.Equal(t, "{}", run(0, "terraform::output").Text())
}
