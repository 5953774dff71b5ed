package certs

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// pair is a chain and its key, with what they held when they were last read.
type pair struct {
	chain, key  string
	read        [2]os.FileInfo
	certificate *tls.Certificate
}

// list finds the pairs in a folder and one level below it, in the order of their paths.
func list(dir string) ([]pair, error) {
	pairs, err := listIn(dir, true)
	if err == nil && len(pairs) == 0 {
		err = fmt.Errorf("%s has no NAME.crt with NAME.key, and no fullchain.pem with privkey.pem", dir)
	}
	return pairs, err
}

func listIn(dir string, descend bool) (pairs []pair, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		stem, isChain := strings.CutSuffix(path, ".crt")
		switch name := entry.Name(); {
		case name[0] == '.' || name == "ca.crt": // both are in a Kubernetes secret's volume
		case name == "fullchain.pem":
			pairs = append(pairs, pair{chain: path, key: filepath.Join(dir, "privkey.pem")})
		case isChain:
			pairs = append(pairs, pair{chain: path, key: stem + ".key"})
		case descend && isFolder(path):
			below, err := listIn(path, false)
			if err != nil {
				return nil, err
			}
			pairs = append(pairs, below...)
		}
	}
	return pairs, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// load parses the files, unless they are as they were in last. It looks at them
// before it reads, so that a write in between is seen next time.
func (p *pair) load(last pair) (err error) {
	same := last.certificate != nil
	for i, path := range []string{p.chain, p.key} {
		now, err := os.Stat(path)
		if err != nil {
			return err
		}
		was := last.read[i]
		p.read[i] = now
		same = same && os.SameFile(was, now) && was.Size() == now.Size() && was.ModTime().Equal(now.ModTime())
	}
	if same {
		p.certificate = last.certificate
		return nil
	}
	p.certificate, err = prepare(tls.LoadX509KeyPair(p.chain, p.key))
	return err
}

// Parse reads a chain and its key, both in PEM form.
func Parse(chain, key []byte) (*tls.Certificate, error) { return prepare(tls.X509KeyPair(chain, key)) }

func prepare(certificate tls.Certificate, err error) (*tls.Certificate, error) {
	if err != nil {
		return nil, err
	}
	if len(certificate.Leaf.DNSNames)+len(certificate.Leaf.IPAddresses) == 0 {
		return nil, errors.New("has no subject alternative name, so no client would accept it")
	}
	if key, ok := certificate.PrivateKey.(*ecdsa.PrivateKey); ok {
		certificate.PrivateKey = deterministic{key}
	}
	return &certificate, nil
}

// deterministic signs by RFC 6979, which costs a quarter less than with added randomness. That randomness
// guards against faults while one message is signed twice, and each handshake signs a message of its own.
type deterministic struct{ *ecdsa.PrivateKey }

func (k deterministic) Sign(_ io.Reader, digest []byte, options crypto.SignerOpts) ([]byte, error) {
	return k.PrivateKey.Sign(nil, digest, options)
}
