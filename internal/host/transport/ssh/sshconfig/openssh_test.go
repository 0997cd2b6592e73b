package sshconfig

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/testkit/soak"
	"starter/internal/testkit/tooltest"
)

// dump gives what "ssh -G" prints, by keyword. It connects to nothing.
func dump(file string, arguments ...string) (map[string][]string, error) {
	printed, err := exec.Command("ssh", slices.Concat([]string{"-G", "-F", file}, arguments, []string{"/bin/sh"})...).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, printed)
	}
	values := map[string][]string{}
	for line := range strings.Lines(string(printed)) {
		keyword, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		values[keyword] = append(values[keyword], value)
	}
	return values, nil
}

// An author writes random files, of those lines that the installed ssh understands.
type author struct {
	*rand.Rand
	folder          string
	criteria, lines []string
	// OpenSSH 9 lets "ProxyJump none" rule out a later ProxyCommand and OpenSSH 10 does not, so a configuration has only one of them.
	avoided string
	files   int
	written string // every file of the present configuration
}

var hostPatterns = []string{"*", "web?", "web1", "WEB1", "Web*", "db", "*.example.test", "web1.example.test", "!web2", "!*.test", "192.0.2.*", "2001:db8::1", "?b"}

// In these, a group in parentheses is a choice.
var (
	criteria = []string{
		"(|!)(host|Host|originalhost)( |=)PATTERNS", "(|!)user( |=)(admin|Admin|ad*,!adm|ops,ME)", "(|!)localuser (ME|nobody|*)",
		"final", "(|!)canonical", `(|!)exec "test (%h|%n|%p|%r) = (web1|db|22|2022|admin)"`, "(|!)exec=(true|false)",
		"(|!)tagged( |=)(blue|gr*|*,!blue)", "(|!)localnetwork( |=)(127.0.0.0/8|198.51.100.0/24|198.51.100.7,127.0.0.1)",
		"(|!)sessiontype (exec|shell,none)", `(|!)command ("*"|""|rsync*)`,
	}
	lines = []string{
		"HostName (%h.example.test|DB|web2|192.0.2.7|2001:DB8:0::1|Gate.Example.Test)", "Port (22|2022|65535|ssh)", `User (admin|Admin|ops|"some one"|'o p'|o\ p)`,
		"ConnectTimeout (5|1m|1m30|2H|none)", "ProxyJump (gate|ops@gate:2200|a,b:22)", "ProxyJump none", `ProxyCommand (nc -X 5 gate 22|none|relay "a  b" # c)`,
		"IdentityFile (/keys/a|/keys/b|\"/keys/c d\")", "CertificateFile /keys/(a|b)-cert.pub", "IdentitiesOnly (yes|no|TRUE)", "BatchMode (yes|no)",
		"IdentityAgent (/run/%h-%p-%r|/run/%n.%u.%i|/run/${SAMPLE}/%%|/run/%L/%l|/run/%k)", "HostKeyAlias (Alias|other)",
		"StrictHostKeyChecking (yes|no|off|ask|accept-new|False)", "UserKnownHostsFile (/known/%h /known/b|/known/%k|none)",
		"GlobalKnownHostsFile /known/(all|some /known/more)", "RevokedHostKeys /known/(revoked|krl)", "HashKnownHosts (yes|no)",
		"(PasswordAuthentication|KbdInteractiveAuthentication|ChallengeResponseAuthentication|PubkeyAuthentication) (yes|no)",
		"PreferredAuthentications (publickey|password,publickey|gssapi-with-mic,keyboard-interactive)", "AddressFamily (any|inet6)", "BindAddress 192.0.2.(1|2)",
		"Ciphers (aes256-ctr,aes128-ctr|+aes128-cbc|-aes*-ctr|^aes256-ctr)", "MACs (hmac-sha2-512|-*sha1*,umac*|^hmac-sha1)", "RequiredRSASize (2048|3072)",
		"NoHostAuthenticationForLocalhost (yes|no)", "CanonicalizeHostname (yes|no|always)", "Tag (blue|green)",
		"(ServerAliveInterval 30|ForwardAgent yes|SendEnv LANG LC_*|ControlMaster auto|Compression yes)",
	}
)

func (a *author) pick(choices ...string) string { return choices[a.IntN(len(choices))] }

func (a *author) fill(form string) string {
	for strings.Contains(form, "(") {
		before, rest, _ := strings.Cut(form, "(")
		choices, after, _ := strings.Cut(rest, ")")
		form = before + a.pick(strings.Split(choices, "|")...) + after
	}
	return strings.NewReplacer("PATTERNS", a.several(",", hostPatterns), "ME", localUser()).Replace(form)
}

func (a *author) several(separator string, choices []string) string {
	words := make([]string, 1+a.IntN(2))
	for i := range words {
		words[i] = a.pick(choices...)
	}
	return strings.Join(words, separator)
}

func (a *author) line(t *testing.T, depth int) string {
	switch roll := a.IntN(20); {
	case roll < 3:
		return "Host " + a.several(" ", hostPatterns)
	case roll < 6:
		return "Match " + a.fill(a.several(" ", a.criteria))
	case roll == 6:
		return a.pick("Match all", "Match final all", "# Port 1", "")
	case roll == 7 && depth < 2:
		return "Include " + a.file(t, depth+1) + a.pick("", "*", " /missing/*")
	}
	line := a.fill(a.pick(a.lines...))
	if strings.HasPrefix(line, a.avoided) {
		return ""
	}
	keyword, value, _ := strings.Cut(line, " ")
	return a.pick("", "\t", "  ") + a.pick(keyword, strings.ToLower(keyword), strings.ToUpper(keyword)) + a.pick(" ", "=", " = ", "\t") + value
}

func (a *author) file(t *testing.T, depth int) string {
	a.files++
	name, text := filepath.Join(a.folder, fmt.Sprintf("%05d", a.files)), ""
	for range 30 / (1 + 3*depth) {
		text += a.line(t, depth) + a.pick("\n", "\n", " \r\n")
	}
	require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	a.written += "==> " + name + "\n" + text
	return name
}

// understood leaves out the forms that are newer than the installed ssh.
func (a *author) understood(t *testing.T, prefix string, forms []string) []string {
	return slices.DeleteFunc(slices.Clone(forms), func(form string) bool {
		if !matchesList("*tagged*,*localnetwork*,*sessiontype*,*)command*,Tag *", form) {
			return false
		}
		name := filepath.Join(a.folder, "probe")
		require.NoError(t, os.WriteFile(name, []byte(prefix+a.fill(form)), 0o600))
		_, err := dump(name, "probe")
		if err != nil {
			t.Logf("not compared, since this ssh is too old: %s", form)
		}
		return err != nil
	})
}

func localUser() string {
	me, _ := user.Current()
	return me.Username
}

func yesNo(on bool) string { return map[bool]string{true: "yes", false: "no"}[on] }

func TestRandomFilesAgreeWithOpenSSH(t *testing.T) {
	tooltest.Need(t, "ssh")
	t.Setenv("SAMPLE", "sample")
	t.Setenv("SHELL", "/bin/sh")
	t.Setenv("SSH_AUTH_SOCK", "")
	me, _ := user.Current()
	t.Setenv("HOME", me.HomeDir) // ssh pays $HOME no heed; neither side reads a file there
	a := &author{Rand: rand.New(rand.NewPCG(1, 1)), folder: t.TempDir()}
	a.criteria, a.lines = a.understood(t, "Match ", criteria), a.understood(t, "", lines)
	defaults, err := dump(os.DevNull, "probe")
	require.NoError(t, err)
	rounds := soak.Size(200, 3000)
	for range rounds {
		a.avoided, a.written = a.pick("ProxyJump none", "ProxyCommand"), ""
		file := a.file(t, 0)
		query := Query{Host: a.pick("web1", "web2", "WEB1", "db", "192.0.2.9", "web1.example.test"), User: a.pick("", "", "ops"), LocalUser: me.Username}
		var flags []string
		if query.User != "" {
			flags = []string{"-l", query.User}
		}
		if a.IntN(4) == 0 {
			query.Port, flags = 2022, append(flags, "-p", "2022")
		}
		theirs, theirErr := dump(file, append(flags, query.Host)...)
		config, err := load(file)
		require.NoError(t, err)
		ours, err := config.Resolve(query)
		if theirErr != nil || err != nil {
			// A name with a space is never given to a shell here, and ssh cannot jump through the target itself.
			require.Regexp(t, "take part of it for syntax|jumphost loop", cmp.Or(theirErr, err).Error(), "%+v\n%s", query, a.written)
			continue
		}
		want, got := inCommon(t, theirs, defaults, ours)
		require.Equal(t, want, got, "%+v\n%s", query, a.written)
	}
}

// inCommon puts ssh's answer and ours in one form.
func inCommon(t *testing.T, theirs, defaults map[string][]string, s Settings) (want, got map[string]string) {
	choose := func(keyword string, a Algorithms) string {
		chosen, err := a.Choose(strings.Split(defaults[keyword][0], ","), []string{"aes128-cbc"})
		require.NoError(t, err)
		return strings.Join(chosen, ",")
	}
	if s.DefaultIdentities {
		s.IdentityFiles = defaults["identityfile"]
	}
	if slices.Contains(s.GlobalKnownHostsFiles, "/etc/ssh/ssh_known_hosts") { // a build of ssh may have another folder
		s.GlobalKnownHostsFiles = defaults["globalknownhostsfile"]
	}
	got = map[string]string{
		"hostname": s.HostName, "user": s.User, "port": strconv.Itoa(s.Port), "bindaddress": s.BindAddress, "hostkeyalias": s.HostKeyAlias,
		"addressfamily": map[string]string{"tcp": "any", "tcp6": "inet6"}[s.Network], "proxyjump": s.ProxyJump, "proxycommand": s.ProxyCommand,
		"connecttimeout": strings.Replace(fmt.Sprint(" ", s.ConnectTimeout.Seconds()), " 0", " none", 1)[1:],
		"identityfile":   strings.Join(s.IdentityFiles, " "), "certificatefile": strings.Join(s.CertificateFiles, " "), "identityagent": s.Agent,
		"identitiesonly": yesNo(s.IdentitiesOnly), "batchmode": yesNo(s.BatchMode), "hashknownhosts": yesNo(s.HashKnownHosts),
		"stricthostkeychecking": s.HostKeyChecking, "nohostauthenticationforlocalhost": yesNo(s.NoHostAuthenticationOnLocal),
		"userknownhostsfile": cmp.Or(strings.Join(s.UserKnownHostsFiles, " "), "none"), "globalknownhostsfile": strings.Join(s.GlobalKnownHostsFiles, " "),
		"revokedhostkeys": cmp.Or(strings.Join(s.RevokedHostKeys, " "), strings.Join(defaults["revokedhostkeys"], "")), "requiredrsasize": strconv.Itoa(s.RequiredRSASize),
		"ciphers": choose("ciphers", s.Ciphers), "macs": choose("macs", s.MACs), "methods": strings.Join(s.Methods, " "),
	}
	want = map[string]string{}
	for keyword := range got {
		want[keyword] = strings.Join(theirs[keyword], " ")
	}
	want["stricthostkeychecking"] = strings.NewReplacer("ask", "yes", "true", "yes", "false", "no").Replace(want["stricthostkeychecking"])
	order := cmp.Or(strings.Join(theirs["preferredauthentications"], ""), "publickey,keyboard-interactive,password")
	want["methods"] = strings.Join(slices.DeleteFunc(strings.Split(order, ","), func(method string) bool {
		keyword := strings.NewReplacer("publickey", "pubkey", "keyboard-", "kbd").Replace(method) + "authentication"
		return !slices.Contains(theirs[keyword], "yes") && !slices.Contains(theirs[keyword], "true")
	}), " ")
	return want, got
}

// ssh lists nearly all of its keywords, whatever the configuration.
func TestEveryKeywordOfOpenSSHIsKnown(t *testing.T) {
	tooltest.Need(t, "ssh")
	theirs, err := dump(os.DevNull, "probe")
	require.NoError(t, err)
	require.Greater(t, len(theirs), 60)
	for keyword := range theirs {
		require.Contains(t, slices.Concat(oneWord, severalWords, otherLogins, withoutEffect, []string{"host"}), strings.ToLower(keyword))
	}
}
