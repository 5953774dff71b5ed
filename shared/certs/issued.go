package certs

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Issued finds a certificate that comes from no folder, or gives nil. The name is in lower case, or empty.
type Issued func(name string) *tls.Certificate

// Config serves the issued certificates behind those of dir, which may be empty.
func (i Issued) Config(ctx context.Context, dir, name string, registry prometheus.Registerer) (*tls.Config, error) {
	if dir == "" {
		return serving(i.find), nil
	}
	return follow(ctx, dir, name, registry, i)
}

func (i Issued) find(hello *tls.ClientHelloInfo) *tls.Certificate {
	if i == nil {
		return nil
	}
	return i(strings.ToLower(hello.ServerName))
}

// LifeLeft returns the share of its life that a certificate has left, which is negative once it has expired.
func LifeLeft(leaf *x509.Certificate, now time.Time) float64 {
	return float64(leaf.NotAfter.Sub(now)) / float64(leaf.NotAfter.Sub(leaf.NotBefore))
}
