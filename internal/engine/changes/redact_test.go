package changes

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAHostsLineIsShownAsFarAsItFollowsThePlan(t *testing.T) {
	for _, test := range [][3]string{ // the plan's line, the host's, and what is shown of that if not all
		{"workers 4", "workers 8"},
		{"  listen = 127.0.0.1:8080;", "  listen = 0.0.0.0:80;"},
		{"client_max_body_size 10m;", "client_max_body_size 512k;"},
		{"PasswordAuthentication no", "PasswordAuthentication yes"},
		{`"level": "info",`, `"level": "debug",`},
		{"server_tokens off;", "# server_tokens off;"},
		{"port 80", "port\t80 ", "port[hidden]"},
		{"port 80", "port 80\r", `port 80\r`},
		{"server web-2 10.0.0.12:80 check", "server web-3 10.0.0.13:80 check", "server [hidden] 10.0.0.13:80 check"},
		{"greeting hello", "greeting hunter", "greeting [hidden]"},
		{"greeting hello", "greeting 4821", "greeting [hidden]"},
		{"greeting 1", "greeting 482193", "greeting [hidden]"},
		{"greeting 1", "greeting 12:34 on/7", "greeting [hidden]"},
		{"greeting hello", "greeting !#;", "greeting [hidden]"},
		{"pin 0000", "pin 4821", "pin [sensitive]"},
		{"port 80", "port 80 # was hunter", "port 80[hidden]"},
		{"port 80;", "hunter;", "[hidden]"},
		{"port 80", "  # hunter", "  # [hidden]"},
		{"80", "4821", "[hidden]"},
	} {
		want := test[2]
		if want == "" {
			want = test[1]
		}
		assert.Contains(t, show(texts(test[1]+"\n", test[0]+"\n")).Diff, "\n-"+want+"\n")
	}
}

func TestAnEditShowsOnlyThePlansLine(t *testing.T) {
	edit := texts("hunter", "hunter\nport 80\n") // which gives the host's last line an end
	edit.Edited, edit.Line = true, "port 80"
	assert.Equal(t, "@@ -1,1 +1,2 @@\n-[hidden]\n\\ No newline at end of file\n+[hidden]\n+port 80\n"+legend+"\n", show(edit).Diff)
	edit.Before, edit.After = []byte("port 80\nhunter\n"), []byte("hunter\n")
	assert.Contains(t, show(edit).Diff, "\n-port 80\n")
}

func TestNoPartOfAnUnknownSecretIsShown(t *testing.T) {
	lines := rapid.SliceOfN(rapid.SampledFrom([]string{"workers 4", "name = app", `"url": "http://db:80/a",`, "# note", "", "}", "a: [1, on]"}), 1, 8)
	secrets := rapid.StringMatching(`[ -~]{0,4}[QZ][ -~QZ\n]{0,12}`)
	for seed := range 2000 {
		plan := strings.Join(lines.Example(seed), "\n") + "\n"
		at := seed % len(plan)
		content := texts(plan[:at]+secrets.Example(seed)+plan[min(len(plan), at+seed%5):], plan)
		if content.Edited, content.Line = seed%3 == 0, "workers 4"; content.Edited {
			content.After = []byte(strings.Replace(string(content.Before), "workers", "workers 4\n", 1) + "\nworkers 4\n")
		}
		diff := show(content).Diff
		require.False(t, strings.ContainsAny(diff, "QZ"), "seed %d:\n%s", seed, diff)
	}
}
