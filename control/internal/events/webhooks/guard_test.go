package webhooks

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"
)

// This test and the next only classify: they connect to nothing.
func TestOnlyPublicAddressesAreAllowed(t *testing.T) {
	for allowed, addresses := range map[bool]string{
		false: `127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.0.9 100.64.0.1 192.0.0.8 198.18.0.1 224.0.0.1
			240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd12::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1
			64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1:: 2002:a00:1::%eth0 2001::1`,
		true: `203.0.113.7 172.32.0.1 100.128.0.1 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::203.0.113.7`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if guard(nil).allows(netip.MustParseAddr(address)) != allowed {
				t.Errorf("%s: allowed should be %v", address, allowed)
			}
		}
	}
	office := guard{netip.MustParsePrefix("10.1.0.0/16")}
	if !office.allows(netip.MustParseAddr("10.1.2.3")) || office.allows(netip.MustParseAddr("10.2.0.1")) {
		t.Error("an allowed range should open itself, and no other")
	}
}

func TestABadURLIsRefusedWithItsCause(t *testing.T) {
	for url, cause := range map[string]string{
		"": "http or https", "example.com/hook": "http or https", "ftp://example.com/": "http or https", "https://example.com/a b": "http or https",
		"https://example.com:99999/": "port", "https://me:pw@example.com/": "password", "https://example.com/\n": "control character",
		"http://127.0.0.1:9/": "private", "http://[::1]/": "private", "http://LOCALHOST./": "private", "http://10.0.0.1/": "private",
		"https://example.com/" + strings.Repeat("a", maxURL): "limit",
	} {
		if err := guard(nil).checkURL(url); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.40q: got %v, want %q", url, err, cause)
		}
	}
	must(t, guard(nil).checkURL("https://example.com:8443/hooks?token=a"))
}

func TestANameThatResolvesToAPrivateAddressIsNotDialled(t *testing.T) {
	reached := make(chan struct{}, 2)
	to := receiver{url: strings.Replace(serve(t, func(http.ResponseWriter, *http.Request) { reached <- struct{}{} }), "127.0.0.1", "localhost", 1)}
	if o := newSender(nil).send(t.Context(), &to, &dueDelivery{}); !strings.Contains(o.fault, "private or local") || len(reached) > 0 {
		t.Errorf("got %+v, and %d requests arrived", o, len(reached))
	}
	if o := newSender(loopback).send(t.Context(), &to, &dueDelivery{}); o.status != http.StatusOK || len(reached) != 1 {
		t.Errorf("with the range allowed: got %+v", o)
	}
}

func TestNoRedirectIsFollowedAndNoProxyIsUsed(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	s, to := newSender(loopback), receiver{url: serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP)}
	o := s.send(t.Context(), &to, &dueDelivery{})
	if state, _ := o.next(1); o.status != http.StatusTemporaryRedirect || state != pending {
		t.Errorf("got %+v, which leaves it %s", o, state)
	}
	// Go never proxies loopback, so a request to our own server could not show this.
	if s.client.Transport.(*http.Transport).Proxy != nil {
		t.Error("the client asks for a proxy")
	}
}
