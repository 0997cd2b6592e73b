package sshconfig

import (
	"cmp"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// keywords holds the directives that apply to one host, and reads their values.
type keywords struct {
	values map[string]*directive
	lists  map[string][]*directive
	err    error // the first
}

func (k *keywords) fail(err error) { k.err = cmp.Or(k.err, err) }

// word gives a keyword's first word, or "" if it is not set.
func (k *keywords) word(keyword string) string {
	if d := k.values[keyword]; d != nil {
		return d.arguments[0]
	}
	return ""
}

// choice gives one of the allowed words, or "" if the keyword is not set.
func (k *keywords) choice(keyword string, allowed ...string) string {
	word := strings.ToLower(k.word(keyword))
	switch word {
	case "true":
		word = "yes"
	case "false", "off":
		word = "no"
	}
	if word != "" && !slices.Contains(allowed, word) {
		k.fail(k.values[keyword].problem("must be one of: %s", strings.Join(allowed, ", ")))
	}
	return word
}

func (k *keywords) flag(keyword string, fallback bool) bool {
	word := k.choice(keyword, "yes", "no")
	return word == "yes" || word == "" && fallback
}

func (k *keywords) number(keyword string, fallback int) int {
	n, err := strconv.ParseUint(cmp.Or(k.word(keyword), strconv.Itoa(fallback)), 10, 31)
	if err != nil {
		k.fail(k.values[keyword].problem("must be a number"))
	}
	return int(n)
}

func (r *resolution) port() int {
	word := r.word("port")
	if r.Port != 0 || word == "" {
		return cmp.Or(r.Port, 22)
	}
	port, err := net.LookupPort("tcp", word)
	if err != nil || port == 0 {
		r.fail(r.values["port"].problem("must be a number from 1 to 65535"))
	}
	return port
}

var (
	timePart  = regexp.MustCompile(`(\d{1,9})([smhdw]?)`)
	timeUnits = map[string]time.Duration{"": time.Second, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour}
)

// duration reads a time such as 90 or 1m30s.
func (k *keywords) duration(keyword string) (total time.Duration) {
	word := strings.ToLower(k.word(keyword))
	if timePart.ReplaceAllString(word, "") != "" {
		k.fail(k.values[keyword].problem("must be a number of seconds, or a time such as 1m30s"))
	}
	for _, part := range timePart.FindAllStringSubmatch(word, -1) {
		count, _ := strconv.Atoi(part[1])
		total += time.Duration(count) * timeUnits[part[2]]
	}
	return total
}

func (r *resolution) user() string { return cmp.Or(r.User, r.word("user"), r.LocalUser) }

func (r *resolution) hostKeyAlias() string { return strings.ToLower(r.word("hostkeyalias")) }

// proxyJump gives the jump hosts, with their tokens not yet expanded.
func (r *resolution) proxyJump() string {
	jumps := cmp.Or(r.ProxyJump, r.word("proxyjump"))
	if strings.EqualFold(jumps, "none") {
		return ""
	}
	return jumps
}

// proxyCommand gives the line that applies, or nil.
func (r *resolution) proxyCommand() *directive {
	if d := r.values["proxycommand"]; d != nil && r.ProxyJump == "" && !strings.EqualFold(d.raw, "none") {
		return d
	}
	return nil
}
