package boltplans_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASecretStaysMaskedHoweverThePlanSpellsIt(t *testing.T) {
	w := newWorld(t, 0)
	w.plan("Sensitive[String] $secret", `
		$plain = $secret.unwrap
		[shellquote($plain), shell_escape($plain), uriescape($plain), to_yaml([$plain]), to_json(to_json($plain)), base64('encode', "user:${plain}")].each |$spelt| {
			out::message("as ${spelt}")
		}
		out::message(shellquote('no secret'))`)
	shown := w.Run("run", "my", `secret=it's: a "$horse"`).Exits(0, `"no secret"`).Stderr
	assert.NotContains(t, shown, "horse")
	assert.NotContains(t, shown, "dXNlcjpp")
}

func TestANativePlanCanUseASensitiveResult(t *testing.T) {
	w := newWorld(t, 1)
	w.plan("", `return {'password' => Sensitive('correct-horse')}`)
	w.Write("top.yaml", shorthand.Replace(`
starter: 1
steps:
  - {name: made, plan: my}
  - {command: "TALLY ${{ steps.made.value.password }}", targets: hosts}
return: ${{ steps.made.value }}
`))
	assert.NotContains(t, w.Run("run", "top.yaml").Exits(0, "[sensitive]").String(), "correct-horse")
	w.tallies("correct-horse")
	w.gives(`{"password": "Sensitive [value redacted]"}`, "my")
}
