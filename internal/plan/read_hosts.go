package plan

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"starter/internal/diag"
	"starter/internal/value"
	"starter/internal/yamlfile"
)

// This file reads the keys of the steps that act on hosts.

func (a *Command) read(r *stepReader) {
	a.Text = shellText(r.keyReader, "command", r.each)
	a.Env = field(r.keyReader, "env_vars", r.each, asEnv)
	a.Stdin = field(r.keyReader, "stdin", r.each, asText)
}

func (a *Script) read(r *stepReader) {
	a.File = localPath(r.keyReader, "script", r.each, r.asPath().needed(), aFile)
	a.Arguments = field(r.keyReader, "arguments", r.each, asTexts)
	a.Env = field(r.keyReader, "env_vars", r.each, asEnv)
	a.Stdin = field(r.keyReader, "stdin", r.each, asText)
	r.expose(exposure{a.Arguments.data.pos, "the script", a.Arguments.data.flows})
}

// readPlacement takes `purge` only for a step that can place a tree.
func (p *Placement) readPlacement(r *stepReader, tree bool) {
	p.Destination = field(r.keyReader, "destination", r.each, asName.needed())
	p.Owner = field(r.keyReader, "owner", r.each, asName)
	p.Mode = field(r.keyReader, "mode", r.each, asMode)
	if tree {
		p.Purge = field(r.keyReader, "purge", r.each, asBool)
	}
}

func (a *Upload) read(r *stepReader) {
	a.Source = localPath(r.keyReader, "upload", r.each, r.asPath().needed(), fileOrFolder)
	a.readPlacement(r, true)
}

func (a *Template) read(r *stepReader) {
	a.Source = localPath(r.keyReader, "template", r.each, r.asPath().needed(), aFile)
	a.readPlacement(r, false)
	if path, known := a.Source.known(); known {
		text, err := os.ReadFile(path)
		r.problems.AddError(a.Source.data.pos, err)
		if bytes.HasPrefix(text, []byte{0xff, 0xfe}) || bytes.HasPrefix(text, []byte{0xfe, 0xff}) {
			r.problems.Add(a.Source.data.pos, r.shown(path)+" is UTF-16, in which no ${{ }} would be filled", "save it as UTF-8, or send it as it is with upload")
		}
		r.each.templateText(diag.Pos{File: r.shown(path), Line: 1}, string(text), false)
	}
}

func (a *Content) read(r *stepReader) {
	a.Text = prose(r, "content", r.each, true)
	a.readPlacement(r, false)
}

// prose compiles a key that is always rendered as text, keeping the white space round a lone expression.
func prose(r *stepReader, key string, at site, required bool) Field[string] {
	c := asText
	c.required = required
	if node := r.node.Get(key); node.Kind() == value.KindMap || node.Kind() == value.KindList {
		r.problems.Add(r.raw(key).Pos, fmt.Sprintf("%q takes text, and YAML reads this as %s", key, node.Kind()),
			"put the text in quotes or below a |; for data, use ${{ json.encode(…) }} or ${{ yaml.encode(…) }}")
		return Field[string]{}
	}
	f := field(r.keyReader, key, at, c)
	if f.data.text != nil && strings.HasSuffix(r.node.Get(key).Text(), "\n") {
		f.eval = f.data.text
	}
	return f
}

func (a *Copy) read(r *stepReader) {
	a.Source = field(r.keyReader, "copy", r.each, asName.needed())
	a.From = r.hosts("from", r.each)
	a.readPlacement(r, true)
}

func (a *Download) read(r *stepReader) {
	a.Source = field(r.keyReader, "download", r.each, asName.needed())
	a.Destination = field(r.keyReader, "destination", r.each, r.asPath().needed())
}

func waitsForSSH(node *yamlfile.Node) bool { return strings.EqualFold(node.Text(), "ssh") }

func (a *Wait) read(r *stepReader) {
	if !waitsForSSH(r.raw("wait")) {
		a.For = field(r.keyReader, "wait", r.once, parsed("ssh, or a duration such as 30s", numberKinds, yamlfile.ParseDuration).needed())
	}
}

func (a *Reboot) read(r *stepReader) {
	node := r.raw("reboot")
	switch wanted, isBool := node.Bool(); {
	case isBool && !wanted:
		r.problems.Add(node.Pos, `"reboot" cannot be false`, `remove the step, or give it a "when"`)
	case !isBool && node.Kind() != value.KindNull:
		a.Command = shellText(r.keyReader, "reboot", r.each)
	}
}

var (
	httpToken = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")

	asURL = refined(asName, func(text string) (string, error) {
		// The text is not shown, since a URL may carry a password or a token.
		if parsed, err := url.Parse(text); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
			return "", errors.New("expected a URL that starts with http:// or https://\n  write values inside it with url.encode()")
		}
		return text, nil
	})
	asMethod = parsed("an HTTP method such as GET or POST", textKinds, func(text string) (string, bool) {
		return strings.ToUpper(text), httpToken.MatchString(text)
	})
	asHeaders = refined(asTextMap, func(headers map[string]string) (map[string]string, error) {
		for name, text := range headers {
			// A token that a command printed usually ends in a newline.
			if headers[name] = strings.TrimSpace(text); !httpToken.MatchString(name) || strings.ContainsAny(headers[name], "\r\n\x00") {
				return nil, fmt.Errorf("the header %q has a name that is not a word, or a value with a line break", name)
			}
		}
		return headers, nil
	})
)

func (a *HTTP) read(r *stepReader) {
	method := http.MethodGet
	if r.node.Get("body") != nil {
		method = http.MethodPost
	}
	a.URL = field(r.keyReader, "http", r.each, asURL.needed())
	a.Method = field(r.keyReader, "method", r.each, asMethod.or(method))
	a.Headers = field(r.keyReader, "headers", r.each, asHeaders)
	a.Body = field(r.keyReader, "body", r.each, asValue)

	isPEM := func(text string) bool { return strings.Contains(text, "-----BEGIN") }
	asAuthority := refined(asText, func(text string) (string, error) {
		if isPEM(text) {
			return text, nil
		}
		return r.asPath().apply(value.String(text))
	})
	if isPEM(r.node.Get("ca").Text()) {
		a.CA = field(r.keyReader, "ca", r.each, asAuthority)
	} else {
		a.CA = localPath(r.keyReader, "ca", r.each, asAuthority, aFile)
	}
}
