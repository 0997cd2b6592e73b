package daemon

import (
	"crypto/tls"
	"errors"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"starter/internal/server"
)

// handshake connects a client, with the files on disk, to a listener on a given day.
func handshake(t *testing.T, listening *tls.Config, folder server.Folder, now time.Time) error {
	t.Helper()
	listener, err := net.Listen("tcp", server.Port(0).Address())
	require.NoError(t, err)
	defer func() { _ = listener.Close() }()
	dialing, err := folder.ClientTLS()
	require.NoError(t, err)
	listening.Time = func() time.Time { return now }
	dialing.Time = listening.Time
	accepted := make(chan error)
	go func() {
		conn, err := listener.Accept()
		if err == nil {
			err = tls.Server(conn, listening).Handshake()
			_ = conn.Close()
		}
		accepted <- err
	}()
	conn, err := tls.Dial("tcp", listener.Addr().String(), dialing)
	if err == nil {
		defer func() { _ = conn.Close() }()
	}
	return errors.Join(err, <-accepted)
}

func TestCertificatesAreRenewedWhileServing(t *testing.T) {
	folder, start := server.Folder(t.TempDir()), time.Now()
	a, err := openAuthority(folder, start)
	require.NoError(t, err)
	listening := a.listening(func() {})
	expired := start.Add(leafLife + day)

	require.NoError(t, a.renew(start.Add(day)))
	if handshake(t, listening, folder, expired) == nil {
		t.Error("an expired certificate was accepted, or a young one renewed")
	}
	require.NoError(t, a.renew(start.Add(leafLife-renewalAhead+day)))
	require.NoError(t, handshake(t, listening, folder, expired))
}

func TestAuthorityIsKeptUntilItsEnd(t *testing.T) {
	folder, start := server.Folder(t.TempDir()), time.Now()
	first, err := openAuthority(folder, start)
	require.NoError(t, err)
	second, err := openAuthority(folder, start.Add(day))
	require.NoError(t, err)
	if !second.roots.Equal(first.roots) {
		t.Error("a restart replaced the CA")
	}
	late := start.Add(signerLife + day)
	third, err := openAuthority(folder, late)
	require.NoError(t, err)
	require.NoError(t, handshake(t, third.listening(func() {}), folder, late))
}
