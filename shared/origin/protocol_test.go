package origin

import (
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"
)

func TestParseHeader(t *testing.T) {
	const v2, ports, request = "\r\n\r\n\x00\r\nQUIT\n", "\x30\x39\x00\x50", "GET / HTTP/1.1\r\n"
	for header, want := range map[string]string{
		"PROXY TCP4 203.0.113.7 192.0.2.1 12345 80\r\n":   "203.0.113.7",
		"PROXY TCP6 2001:db8::7 2001:db8::1 12345 80\r\n": "2001:db8::7",
		"PROXY UNKNOWN\r\n": "invalid IP",
		v2 + "\x21\x11\x00\x0c\xcb\x00\x71\x07\xc0\x00\x02\x01" + ports:                   "203.0.113.7",
		v2 + "\x21\x11\x00\x10\xcb\x00\x71\x07\xc0\x00\x02\x01" + ports + "\x04\x00\x01x": "203.0.113.7",
		v2 + "\x20\x11\x00\x0c\xcb\x00\x71\x07\xc0\x00\x02\x01" + ports:                   "invalid IP", // LOCAL
		v2 + "\x20\x00\x00\x00": "invalid IP",
	} {
		if client, size, err := ParseHeader([]byte(header + request)); err != nil || size != len(header) || client.String() != want {
			t.Errorf("%q: got %v, %d, %v", header, client, size, err)
		}
		for n := range len(header) {
			if _, _, err := ParseHeader([]byte(header[:n])); !errors.Is(err, ErrShortHeader) {
				t.Errorf("%q: got %v", header[:n], err)
			}
		}
	}
	for _, none := range []string{request, "POST /", "\r\nGET", "\x16\x03\x01"} {
		if _, size, err := ParseHeader([]byte(none)); size != 0 || err != nil {
			t.Errorf("%q: got %d, %v", none, size, err)
		}
	}
	for _, bad := range []string{
		"PROXY TCP4 nonsense\r\n", "PROXY " + strings.Repeat("x", 200), v2 + "\x21\x11\x00\x01x",
		v2 + "\x21\x11\xff\xff" + strings.Repeat("x", MaxHeader),
	} {
		if _, _, err := ParseHeader([]byte(bad)); err == nil || errors.Is(err, ErrShortHeader) {
			t.Errorf("%.40q: got %v", bad, err)
		}
	}
}

// proxied is a connection from 10.0.0.2 that sends what its reader has.
type proxied struct {
	net.Conn
	sent io.Reader
}

func (c proxied) Read(p []byte) (int, error)    { return c.sent.Read(p) }
func (proxied) RemoteAddr() net.Addr            { return &net.TCPAddr{IP: net.IPv4(10, 0, 0, 2), Port: 1} }
func (proxied) SetReadDeadline(time.Time) error { return nil }

func TestAHeaderThatNamesNoClientLeavesThePeersAddress(t *testing.T) {
	ofUnixSocket := "\r\n\r\n\x00\r\nQUIT\n\x21\x31\x00\xd8" + strings.Repeat("\x00", 216)
	for header, want := range map[string]string{
		"PROXY TCP4 203.0.113.7 192.0.2.1 1 80\r\n": "203.0.113.7:1",
		"PROXY UNKNOWN\r\n":                         "10.0.0.2:1",
		ofUnixSocket:                                "10.0.0.2:1",
	} {
		conn := proxies.WithHeader(proxied{sent: strings.NewReader(header + "GET")})
		rest, err := io.ReadAll(conn)
		if got := conn.RemoteAddr().String(); err != nil || string(rest) != "GET" || got != want {
			t.Errorf("%.20q: got %q from %q, %v", header, rest, got, err)
		}
	}
}
