package origin

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"time"

	"github.com/pires/go-proxyproto"
)

// A trusted peer may leave the PROXY header out, as health checks from a balancer's own range do. It could name any
// address in X-Forwarded-For already, so that gives nothing away.

const (
	// MaxHeader is the size of the largest PROXY header that is taken.
	MaxHeader = v2Start + 4096
	// v2Start is the part of a binary header that ends with the length of the rest.
	v2Start       = 16
	maxV1         = 107
	headerTimeout = 10 * time.Second
)

// ErrNoProxies refuses --proxy-protocol without --trusted-proxies.
var ErrNoProxies = errors.New("--proxy-protocol: needs --trusted-proxies, since a visitor could send the header too")

// ErrShortHeader means that more must arrive before a PROXY header can be read, or ruled out.
var ErrShortHeader = errors.New("the PROXY header is not whole yet")

// ParseHeader reads the PROXY header at the start of a connection's bytes. The size is 0 if there is none, and the
// address is not valid if it names no client.
func ParseHeader(input []byte) (client netip.Addr, size int, err error) {
	mayBe := func(signature []byte) bool {
		return bytes.HasPrefix(input, signature) || bytes.HasPrefix(signature, input)
	}
	switch {
	case mayBe(proxyproto.SIGV1):
		size = bytes.IndexByte(input, '\n') + 1
		if size == 0 {
			size = maxV1
		}
	case mayBe(proxyproto.SIGV2):
		size = v2Start
		if len(input) >= v2Start {
			size = min(MaxHeader, size+int(binary.BigEndian.Uint16(input[v2Start-2:])))
		}
	default:
		return client, 0, nil
	}
	if len(input) < size {
		return client, 0, ErrShortHeader
	}
	header, err := proxyproto.Read(bufio.NewReaderSize(bytes.NewReader(input[:size]), size))
	if err != nil {
		return client, 0, err
	}
	if ip, _, ok := header.IPs(); ok && !header.Command.IsLocal() {
		client, _ = netip.AddrFromSlice(ip)
	}
	return client.Unmap(), size, nil
}

// WithHeader returns a connection whose remote address is the one in its PROXY header, if its peer is a proxy.
// The header is read on first use, so this does not wait.
func (p Proxies) WithHeader(conn net.Conn) net.Conn {
	peer, ok := conn.RemoteAddr().(*net.TCPAddr)
	if !ok || !p.Trusts(peer.AddrPort().Addr().Unmap().WithZone("")) {
		return conn
	}
	return proxyproto.NewConn(conn, proxyproto.WithPolicy(proxyproto.USE),
		proxyproto.SetReadHeaderTimeout(headerTimeout), proxyproto.ValidateHeader(dropUnlessIP))
}

// dropUnlessIP leaves a connection its peer's address if the header names a Unix socket, as ParseHeader does.
func dropUnlessIP(header *proxyproto.Header) error {
	if _, _, ok := header.IPs(); !ok {
		header.SourceAddr = nil
	}
	return nil
}

// WithHeaders is WithHeader for each connection of a listener.
func (p Proxies) WithHeaders(listener net.Listener) net.Listener { return headerListener{listener, p} }

type headerListener struct {
	net.Listener
	proxies Proxies
}

func (l headerListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return l.proxies.WithHeader(conn), nil
}
