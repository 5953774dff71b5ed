// Package certtest is a certificate authority for tests.
package certtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Authority signs certificates.
type Authority struct {
	// File holds its own certificate, in PEM form.
	File string
	Pool *x509.CertPool

	t    testing.TB
	root *x509.Certificate
	key  *ecdsa.PrivateKey
}

// New makes an authority.
func New(t testing.TB) *Authority {
	a := &Authority{File: filepath.Join(t.TempDir(), "ca.crt"), Pool: x509.NewCertPool(), t: t}
	a.root, a.key = a.sign(&x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign},
		time.Now().AddDate(1, 0, 0))
	a.Pool.AddCert(a.root)
	a.write(a.File, "CERTIFICATE", a.root.Raw)
	return a
}

// Issue writes stem.crt and stem.key, valid for 90 days, and returns the certificate's unique common name.
func (a *Authority) Issue(stem string, names ...string) string {
	return a.IssueUntil(time.Now().AddDate(0, 0, 90), stem, names...)
}

// IssueUntil is Issue with a given end.
func (a *Authority) IssueUntil(end time.Time, stem string, names ...string) string {
	template := &x509.Certificate{}
	for _, name := range names {
		if address := net.ParseIP(name); address != nil {
			template.IPAddresses = append(template.IPAddresses, address)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	leaf, key := a.sign(template, end)
	encoded, err := x509.MarshalPKCS8PrivateKey(key)
	a.must(err)
	a.write(stem+".key", "PRIVATE KEY", encoded)
	a.write(stem+".crt", "CERTIFICATE", leaf.Raw)
	return leaf.Subject.CommonName
}

// Served returns the common name of the certificate that an address shows for a name, or why it is not valid.
func (a *Authority) Served(address, name string) string {
	dialer := tls.Dialer{Config: &tls.Config{RootCAs: a.Pool, ServerName: name}}
	conn, err := dialer.DialContext(a.t.Context(), "tcp", address)
	if err != nil {
		return err.Error()
	}
	defer conn.Close()
	return conn.(*tls.Conn).ConnectionState().PeerCertificates[0].Subject.CommonName
}

func (a *Authority) sign(template *x509.Certificate, end time.Time) (*x509.Certificate, *ecdsa.PrivateKey) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	a.must(err)
	template.Subject = pkix.Name{CommonName: rand.Text()}
	template.NotBefore, template.NotAfter = time.Now().AddDate(0, 0, -7), end
	parent, signer := a.root, a.key
	if parent == nil {
		parent, signer = template, key
	}
	raw, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	a.must(err)
	certificate, err := x509.ParseCertificate(raw)
	a.must(err)
	return certificate, key
}

// write replaces a file by a rename, as tools that renew certificates do.
func (a *Authority) write(path, kind string, content []byte) {
	a.must(os.MkdirAll(filepath.Dir(path), 0o700))
	a.must(os.WriteFile(path+".new", pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600))
	a.must(os.Rename(path+".new", path))
}

func (a *Authority) must(err error) {
	if err != nil {
		a.t.Fatal(err)
	}
}
