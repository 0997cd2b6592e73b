//go:build !linux

package remote

import "net"

func acknowledge(net.Conn) {}

func isNear(net.Conn) bool { return false }
