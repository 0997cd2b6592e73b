package inventory

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode"
)

const maxPort = 65535

// A uri is [transport://][user[:password]@]host[:port].
type uri struct {
	transport, user, password, host string
	port                            int
	typedPassword                   string
}

// splitURI cuts at the last @, so that whatever a password holds, none of it is taken for the host.
func splitURI(text string) (scheme, login, place string) {
	if before, after, found := strings.Cut(text, "://"); found && !strings.ContainsAny(before, ":@") {
		scheme, text = before+"://", after
	}
	at := strings.LastIndex(text, "@")
	return scheme, text[:at+1], text[at+1:]
}

// WithoutPassword returns an address as it may be shown. Any other text is returned as it is.
func WithoutPassword(text string) string {
	scheme, login, place := splitURI(text)
	if user, _, found := strings.Cut(login, ":"); found {
		return scheme + user + "@" + place
	}
	return text
}

func parseURI(text string) (uri, error) {
	scheme, login, place := splitURI(text)
	parsed := uri{transport: strings.ToLower(strings.TrimSuffix(scheme, "://")), host: strings.TrimSuffix(place, "/")}
	user, password, _ := strings.Cut(strings.TrimSuffix(login, "@"), ":")
	parsed.user, parsed.password, parsed.typedPassword = unescape(user), unescape(password), password
	if parsed.transport != "" && parsed.transport != "ssh" {
		return parsed, nil // Other transports have places of their own, such as a container or a URL.
	}
	fail := func(cause error) (uri, error) {
		return uri{}, fmt.Errorf("%q is not a valid address: %w", WithoutPassword(text), cause)
	}
	if _, err := netip.ParseAddr(parsed.host); err == nil {
		return parsed, nil
	}
	if host, port, err := net.SplitHostPort(parsed.host); err == nil {
		if parsed.port, err = strconv.Atoi(port); err != nil || parsed.port < 1 || parsed.port > maxPort {
			return fail(fmt.Errorf("the port must be from 1 to %d", maxPort))
		}
		parsed.host = host
	} else if strings.HasPrefix(parsed.host, "[") && strings.HasSuffix(parsed.host, "]") {
		parsed.host = parsed.host[1 : len(parsed.host)-1]
	}
	if !isHost(parsed.host) {
		return fail(errors.New("write [ssh://][user[:password]@]host[:port]"))
	}
	return parsed, nil
}

func isHost(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	return host != "" && host[0] != '-' && !strings.ContainsFunc(host, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-._+", r)
	})
}

// unescape leaves a % that begins no escape as it is.
func unescape(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}
