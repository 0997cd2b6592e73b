package steps

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"starter/internal/base/value"
	"starter/internal/plan/outline"
	"starter/internal/steps/kind"
)

const defaultHTTPWait = 5 * time.Minute

type httpCall struct {
	method, url, ca, body string
	headers               map[string]string
	json                  bool
	step                  kind.Step
}

func (c httpCall) onlyReads() bool {
	return slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, c.method)
}

func (c httpCall) do(a *kind.Attempt) (kind.Report, error) {
	if a.Deadline.IsZero() {
		a.Deadline = time.Now().Add(defaultHTTPWait)
	}
	ctx, cancel := a.Bounded()
	defer cancel()
	var sent atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }})
	response, err := c.send(ctx, a)
	if err == nil {
		_, err = io.Copy(a.Stdout, response.Body)
		err = errors.Join(err, response.Body.Close())
	}
	if err != nil {
		return c.unanswered(ctx, a, err, sent.Load()), nil
	}
	headers := value.Fields{}
	for name, values := range response.Header {
		name, text := strings.ToLower(name), strings.Join(values, ", ")
		if headers[name] = value.String(text); c.step.Sensitive && !isPlainHeader(name) {
			c.step.Secrets.HideOutput(text)
		}
	}
	return kind.Report{
		OK: response.StatusCode/100 == 2, Changed: !c.onlyReads(), Message: "HTTP " + response.Status,
		Values: value.Fields{"status_code": value.Int(response.StatusCode), "headers": value.Map(headers)},
	}, nil
}

// isPlainHeader tells the headers that nearly every answer has, and that hold no token.
func isPlainHeader(name string) bool {
	return slices.Contains([]string{"content-type", "content-length", "content-encoding", "content-language", "date", "server", "connection", "cache-control", "vary"}, name)
}

func (c httpCall) unanswered(ctx context.Context, a *kind.Attempt, cause error, sent bool) kind.Report {
	if wrapped, ok := errors.AsType[*url.Error](cause); ok {
		cause = wrapped.Err // without the URL, where escaping could disguise a secret
	}
	report := kind.Report{Status: outline.Failed, Message: cause.Error()}
	if ctx.Err() != nil {
		report = a.Interrupted()
	}
	if sent && !c.onlyReads() {
		report.Status, report.Message = outline.Unknown, "the request was sent, but no whole answer came: "+report.Message
	}
	// So that `retry.when` can still read status_code.
	report.Values = value.Fields{"status_code": value.Int(0), "headers": value.Map(nil)}
	return report
}

func (c httpCall) send(ctx context.Context, a *kind.Attempt) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, c.method, c.url, strings.NewReader(c.body))
	if err != nil {
		return nil, err
	}
	if c.json {
		request.Header.Set("Content-Type", "application/json")
	}
	for name, text := range c.headers {
		request.Header.Set(name, text)
	}
	request.Host = request.Header.Get("Host")
	roots, err := c.roots()
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}}
	if a.Host == nil {
		transport.Proxy = http.ProxyFromEnvironment
	} else {
		transport.DialContext = a.Host.Dial
	}
	return (&http.Client{Transport: transport, CheckRedirect: sameOrigin}).Do(request)
}

// sameOrigin keeps headers and bodies, which often hold tokens, from following a redirect elsewhere.
func sameOrigin(next *http.Request, earlier []*http.Request) error {
	const maxRedirects = 10
	if first := earlier[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(earlier) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// roots returns the authorities to trust. Nil stands for the system's.
func (c httpCall) roots() (pool *x509.CertPool, err error) {
	if c.ca == "" {
		return pool, nil
	}
	certificates := []byte(c.ca)
	if !strings.Contains(c.ca, "-----BEGIN") {
		if certificates, err = os.ReadFile(c.ca); err != nil {
			return nil, fmt.Errorf("read `ca`: %w", err)
		}
	}
	if pool = x509.NewCertPool(); !pool.AppendCertsFromPEM(certificates) {
		return nil, errors.New("`ca` holds no PEM certificate")
	}
	return pool, nil
}
