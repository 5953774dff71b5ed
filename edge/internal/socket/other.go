//go:build !linux

package socket

import "net"

// Lean returns the listener as it is.
func Lean(listener net.Listener) (net.Listener, error) { return listener, nil }
