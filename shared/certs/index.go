package certs

import (
	"crypto/tls"
	"net"
	"slices"
	"strings"
	"time"
)

// index never changes.
type index struct {
	byName map[string][]*tls.Certificate // names, wildcards and addresses; the last to expire comes first
	first  *tls.Certificate
	expiry time.Time
}

func newIndex(pairs []pair) *index {
	x := &index{byName: map[string][]*tls.Certificate{}, first: pairs[0].certificate}
	for _, p := range pairs {
		names := slices.Clone(p.certificate.Leaf.DNSNames)
		for _, address := range p.certificate.Leaf.IPAddresses {
			names = append(names, address.String())
		}
		for _, name := range names {
			name = strings.ToLower(name)
			x.byName[name] = append(x.byName[name], p.certificate)
		}
	}
	for _, all := range x.byName {
		slices.SortStableFunc(all, func(a, b *tls.Certificate) int { return b.Leaf.NotAfter.Compare(a.Leaf.NotAfter) })
		if end := all[0].Leaf.NotAfter; x.expiry.IsZero() || end.Before(x.expiry) {
			x.expiry = end
		}
	}
	return x
}

// choose prefers an exact name to a wildcard, and both to an issued certificate while they are valid.
// With nothing that fits it still gives a certificate, so that the client can say what is wrong.
func (x *index) choose(hello *tls.ClientHelloInfo, issued Issued, now time.Time) *tls.Certificate {
	name := strings.ToLower(hello.ServerName)
	if name == "" { // a client that dials an address sends no name
		name, _, _ = net.SplitHostPort(hello.Conn.LocalAddr().String())
	}
	_, parent, _ := strings.Cut(name, ".")
	candidates := slices.Concat(x.byName[name], x.byName["*."+parent])
	for _, c := range candidates {
		valid := !now.Before(c.Leaf.NotBefore) && now.Before(c.Leaf.NotAfter)
		if valid && (len(candidates) == 1 || hello.SupportsCertificate(c) == nil) {
			return c
		}
	}
	if c := issued.find(hello); c != nil {
		return c
	}
	return append(candidates, x.first)[0]
}
