package remote

import (
	"net"
	"syscall"
)

// acknowledge tells the other end at once what has been read. Until a session starts, sshd holds
// back a small reply while an earlier one is unacknowledged, and Linux waits 40 ms to acknowledge.
func acknowledge(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		if raw, err := tcp.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1) })
		}
	}
}
