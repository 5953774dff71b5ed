package load

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// Chain is a certificate for localhost and its intermediate, of the kinds and sizes that Let's Encrypt issues.
type Chain struct {
	// Dir holds the two files and nothing else.
	Dir, CertificateFile, KeyFile string
	Raw                           [][]byte
}

// NewChain writes a chain into a new folder.
func NewChain(dir string) (Chain, error) {
	c := Chain{
		Dir:             dir,
		CertificateFile: filepath.Join(dir, "localhost.crt"),
		KeyFile:         filepath.Join(dir, "localhost.key"),
	}
	issuerKey, issuerErr := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(issuerErr, keyErr, os.MkdirAll(dir, 0o700)); err != nil {
		return c, err
	}
	// The intermediate signs itself, and is padded by what a root's RSA-4096 signature would add.
	issuer := certificate("Intermediate", asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 32473, 1}, 420)
	issuer.IsCA = true
	issuer.KeyUsage |= x509.KeyUsageCertSign
	issuer.SubjectKeyId = []byte(rand.Text()[:20])
	// The leaf has room for two signed certificate timestamps.
	leaf := certificate("localhost", asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 11129, 2, 4, 2}, 242)
	leaf.DNSNames = []string{"localhost"}

	rawLeaf, leafErr := x509.CreateCertificate(rand.Reader, leaf, issuer, key.Public(), issuerKey)
	rawIssuer, issuerErr := x509.CreateCertificate(rand.Reader, issuer, issuer, issuerKey.Public(), issuerKey)
	rawKey, keyErr := x509.MarshalPKCS8PrivateKey(key)
	c.Raw = [][]byte{rawLeaf, rawIssuer}
	return c, errors.Join(leafErr, issuerErr, keyErr,
		writePEM(c.CertificateFile, "CERTIFICATE", c.Raw...), writePEM(c.KeyFile, "PRIVATE KEY", rawKey))
}

// Bytes returns the size of the chain in a handshake.
func (c Chain) Bytes() int { return len(c.Raw[0]) + len(c.Raw[1]) }

func certificate(name string, extension asn1.ObjectIdentifier, size int) *x509.Certificate {
	filling := make([]byte, size)
	_, _ = rand.Read(filling) // which never fails; random bytes do not compress
	return &x509.Certificate{
		Subject:               pkix.Name{Country: []string{"US"}, Organization: []string{"Pipit"}, CommonName: name},
		NotBefore:             time.Now().AddDate(0, 0, -1),
		NotAfter:              time.Now().AddDate(0, 0, 89),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		BasicConstraintsValid: true,
		IssuingCertificateURL: []string{"http://issuer.authority.example/intermediate.der"},
		CRLDistributionPoints: []string{"http://revoked.authority.example/intermediate/100.crl"},
		ExtraExtensions:       []pkix.Extension{{Id: extension, Value: filling}},
	}
}

func writePEM(path, kind string, blocks ...[]byte) error {
	var text []byte
	for _, block := range blocks {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: block})...)
	}
	return os.WriteFile(path, text, 0o600)
}
