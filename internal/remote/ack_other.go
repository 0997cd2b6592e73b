//go:build !linux

package remote

import "net"

func acknowledge(net.Conn) {}
