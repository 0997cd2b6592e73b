package changes

import (
	"regexp"
	"strings"

	"starter/internal/state/secret"
)

// A plan's own text may hold a secret that is not marked as one. This file finds those by their look, and errs towards hiding.

var (
	privateKey = regexp.MustCompile(`PRIVATE KEY( BLOCK)?-----|-----BEGIN OpenVPN|PuTTY-User-Key-File|AGE-SECRET-KEY-`)
	// setting matches a name that suggests a secret, and captures that name and the rest of the line.
	setting = regexp.MustCompile(`(?i)([\w.-]*(?:(?:passw(?:or)?d|passphrase|secret|token|credential|authorization|community)[\w.-]*|pass|pwd?|psk|pin|key|auth|salt|encrypt|identified by))` +
		`["'\]]*(?:\s*(?:=>|[:=>,])\s*|\s+|$)(.*)`)
	// forwarding and plain are the names and values of such settings that are no secret.
	forwarding = regexp.MustCompile(`^(proxy|fastcgi|uwsgi|scgi|grpc|memcached)_pass$`)
	plain      = regexp.MustCompile(`(?i)^["']?(yes|no|on|off|true|false|none|null|\d{1,3}|(/[a-z][a-z\d._-]*){2,})["']?[\s;,]*$`)
	// opening is a value whose text is on the lines below.
	opening = regexp.MustCompile(`^(|[|>][+-]?\d?|[\[{(\\]|"""|'''|<<.*)\s*$`)
	// embedded matches the password of a URL, of a .pgpass line, or a crypt(3) hash, and captures what comes before it.
	embedded = regexp.MustCompile(`(://[^\s/:@]*:)\S+@|^([^\s:]+:(?:\d+|\*):[^\s:]+:[^\s:]+:).+|()\$(?:\d\w?|apr1|argon2\w*|y)\$\S+`)
	longWord = regexp.MustCompile(`[A-Za-z\d+/_=-]{20,}`)
)

// credentials returns, for each line of the texts that seems to hold one, what to show in its place.
func credentials(texts ...string) map[string]string {
	hidden := map[string]string{}
	for _, text := range texts {
		openAt := -1 // the indentation of a setting whose value goes on below
		for line := range strings.SplitSeq(text, "\n") {
			content := strings.TrimLeft(line, " \t")
			indentation := len(line) - len(content)
			if openAt >= 0 && strings.TrimSpace(content) == "" {
				continue
			}
			if openAt >= 0 && (indentation > openAt || indentation == openAt && strings.HasPrefix(content, "- ")) {
				hidden[line] = line[:indentation] + secret.Placeholder
				continue
			}
			masked, opens := maskSettings(line)
			if openAt = -1; opens {
				openAt = indentation
			}
			if masked = maskWords(masked); masked != line && hidden[line] == "" {
				hidden[line] = masked
			}
		}
	}
	return hidden
}

// maskSettings hides all that follows the first name of a secret, and reports whether its value goes on below.
func maskSettings(line string) (masked string, opens bool) {
	for from := 0; ; {
		at := setting.FindStringSubmatchIndex(line[from:])
		if at == nil {
			return line, false
		}
		name, value := line[from+at[2]:from+at[3]], line[from+at[4]:]
		switch from += at[4]; {
		case opening.MatchString(value):
			return line, true
		case !forwarding.MatchString(name) && !plain.MatchString(value):
			return line[:from] + secret.Placeholder, true
		}
	}
}

// maskWords hides what is a secret by its own form.
func maskWords(line string) string {
	line = embedded.ReplaceAllStringFunc(line, func(match string) string {
		masked := embedded.ReplaceAllString(match, "$1$2") + secret.Placeholder
		if strings.HasPrefix(match, "://") {
			masked += "@"
		}
		return masked
	})
	return longWord.ReplaceAllStringFunc(line, func(word string) string {
		if looksRandom(word) {
			return secret.Placeholder
		}
		return word
	})
}

// looksRandom tells a token from a path or a name, which seldom changes between digits and the two cases of letters.
func looksRandom(word string) bool {
	const digit, lower, upper = 1, 2, 3
	turns, last := 0, 0
	for _, r := range word {
		class := 0
		switch {
		case '0' <= r && r <= '9':
			class = digit
		case 'a' <= r && r <= 'z':
			class = lower
		case 'A' <= r && r <= 'Z':
			class = upper
		}
		if class != 0 && last != 0 && class != last && (last != upper || class != lower) {
			turns++
		}
		last = class
	}
	return turns >= 6
}
