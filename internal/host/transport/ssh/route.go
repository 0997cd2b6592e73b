package ssh

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"starter/internal/host"
	"starter/internal/host/transport"
	"starter/internal/host/transport/ssh/sshconfig"
)

const (
	defaultConnectTimeout = 10 * time.Second
	maxJumps              = 8
)

// A route is an endpoint with the SSH configuration applied. The endpoint's own settings win.
type route struct {
	host.Endpoint
	settings sshconfig.Settings
	timeout  time.Duration
	jump     *host.Endpoint
}

func (r *route) address() string {
	return net.JoinHostPort(r.settings.HostName, strconv.Itoa(r.settings.Port))
}

func (p *Pool) resolve(endpoint host.Endpoint, jumps int) (*route, error) {
	if jumps > maxJumps {
		return nil, errors.New("the jump hosts lead round in a circle; check ProxyJump in the SSH configuration")
	}
	config := new(sshconfig.Config)
	if !endpoint.SkipSSHConfig {
		var err error
		if config, err = p.config(); err != nil {
			return nil, err
		}
	}
	settings, err := config.Resolve(sshconfig.Query{
		Host: strings.Trim(endpoint.Host, "[]"), User: endpoint.User, Port: endpoint.Port,
		ProxyJump: endpoint.ProxyJump, LocalUser: transport.LocalUser(),
	})
	if err != nil {
		return nil, err
	}
	r := &route{Endpoint: endpoint, settings: settings}
	r.timeout = cmp.Or(endpoint.ConnectTimeout, settings.ConnectTimeout, defaultConnectTimeout)
	if r.jump = endpoint.Through; r.jump == nil && settings.ProxyJump != "" {
		jump, err := r.lastJump()
		if err != nil {
			return nil, err
		}
		// "Host *" with a ProxyJump also matches the jump host itself.
		if jump.Host != endpoint.Host || jump.Port != endpoint.Port || endpoint.ProxyJump != "" {
			r.jump = &jump
		}
	}
	if r.jump != nil {
		_, err = p.resolve(*r.jump, jumps+1)
	}
	return r, err
}

// lastJump is the jump host next to the target. It is offered the target's key, but never its password.
func (r *route) lastJump() (host.Endpoint, error) {
	earlier, last := "", r.settings.ProxyJump
	if comma := strings.LastIndex(last, ","); comma >= 0 {
		earlier, last = last[:comma], last[comma+1:]
	}
	uri, err := url.Parse("ssh://" + strings.TrimPrefix(strings.TrimSpace(last), "ssh://"))
	if err != nil || uri.Hostname() == "" {
		return host.Endpoint{}, errors.New("a jump host must be written as [user@]host[:port]")
	}
	port, _ := strconv.Atoi(uri.Port())
	return host.Endpoint{
		Host: uri.Hostname(), User: uri.User.Username(), Port: port, ProxyJump: earlier,
		PrivateKey: r.PrivateKey, KeyData: r.KeyData, HostKeyCheck: r.HostKeyCheck,
		SkipSSHConfig: r.SkipSSHConfig, ConnectTimeout: r.ConnectTimeout,
	}, nil
}

func (r *route) String() string { return fmt.Sprintf("%s@%s", r.settings.User, r.address()) }
