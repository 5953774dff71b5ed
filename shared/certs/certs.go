// Package certs serves a folder of certificates by SNI, and follows its changes.
package certs

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"pipit/shared/ops"
	"pipit/shared/pace"
)

// Store is safe for concurrent use, but for Reload and Watch.
type Store struct {
	dir     string
	pairs   []pair
	index   atomic.Pointer[index]
	failing atomic.Bool
}

// Open reads a folder, in which every certificate must be usable.
func Open(dir string) (*Store, error) {
	s := &Store{dir: dir}
	if _, err := s.Reload(); err != nil {
		return nil, err
	}
	return s, nil
}

// Reload reads what has changed. A pair that is damaged or half replaced keeps
// its last good certificate, and so does a folder that is unreadable or empty.
func (s *Store) Reload() (changed bool, err error) {
	defer func() { s.failing.Store(err != nil) }()
	found, err := list(s.dir)
	if err != nil {
		return false, err
	}
	before := make(map[string]pair, len(s.pairs))
	for _, p := range s.pairs {
		before[p.chain] = p
	}
	var next []pair
	for _, p := range found {
		last := before[p.chain]
		if failure := p.load(last); failure != nil {
			err, p = errors.Join(err, fmt.Errorf("%s: %w", p.chain, failure)), last
		}
		changed = changed || p.certificate != last.certificate
		if p.certificate != nil {
			next = append(next, p)
		}
	}
	changed = len(next) > 0 && (changed || len(next) != len(s.pairs))
	if changed {
		s.pairs = next
		s.index.Store(newIndex(next))
	}
	return changed, err
}

// Watch reloads every second until ctx ends. It polls, since a mounted secret changes by a swap of links.
func (s *Store) Watch(ctx context.Context) {
	pace.Every(ctx, time.Second, "reading the certificates in "+s.dir, func(context.Context) error {
		changed, err := s.Reload()
		if changed {
			slog.Info("read the changed certificates", "folder", s.dir, "count", len(s.pairs))
		}
		return err
	})
}

// Listener speaks TLS on inner. A handshake happens on a connection's first read, so none holds up Accept.
func (s *Store) Listener(inner net.Listener) net.Listener {
	return tls.NewListener(inner, s.config(nil))
}

func (s *Store) config(issued Issued) *tls.Config {
	return serving(func(hello *tls.ClientHelloInfo) *tls.Certificate {
		return s.index.Load().choose(hello, issued, time.Now())
	})
}

func serving(choose func(*tls.ClientHelloInfo) *tls.Certificate) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"},
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) { return choose(hello), nil },
	}
}

// Serve puts TLS from dir on a listener, and keeps it current until ctx ends.
// Without a folder it returns the listener as it is. name labels the metrics.
func Serve(
	ctx context.Context, inner net.Listener, dir, name string, registry prometheus.Registerer,
) (net.Listener, error) {
	if dir == "" {
		return inner, nil
	}
	config, err := Config(ctx, dir, name, registry)
	if err != nil {
		return nil, errors.Join(err, inner.Close())
	}
	return tls.NewListener(inner, config), nil
}

// Config is Serve for a server that speaks TLS by itself.
func Config(ctx context.Context, dir, name string, registry prometheus.Registerer) (*tls.Config, error) {
	return follow(ctx, dir, name, registry, nil)
}

// follow serves a folder before the issued certificates, and keeps it and its metrics current until ctx ends.
func follow(ctx context.Context, dir, name string, registry prometheus.Registerer, issued Issued) (*tls.Config, error) {
	s, err := Open(dir)
	if err != nil {
		return nil, err
	}
	m := ops.Metrics{Registerer: registry}
	m.Amount("pipit_tls_expiry_timestamp_seconds", "When the first name is left without a valid certificate.",
		func() int64 { return s.index.Load().expiry.Unix() }, "listener", name)
	m.Flag("pipit_tls_reload_failing", "1 while a certificate on disk is unusable, and its last good one is served.",
		s.failing.Load, "listener", name)
	go s.Watch(ctx)
	return s.config(issued), nil
}

// Authorities reads a PEM file of certificates to trust.
func Authorities(path string) (*x509.CertPool, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s has no certificate in PEM form", path)
	}
	return pool, nil
}
