package certs

import (
	"crypto/tls"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"pipit/shared/certs/certtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve returns the store of a folder, and a check of what a client gets from it.
func serve(t *testing.T, ca *certtest.Authority, dir string) (s *Store, want func(name, served string)) {
	s, err := Open(dir)
	must(t, err)
	inner, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	listener := s.Listener(inner)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.Copy(io.Discard, conn.(*tls.Conn))
			_ = conn.Close()
		}
	}()
	return s, func(name, served string) {
		t.Helper()
		if got := ca.Served(inner.Addr().String(), name); !strings.Contains(got, served) {
			t.Errorf("%s got %s, want %s", name, got, served)
		}
	}
}

func TestTheNameChoosesTheCertificate(t *testing.T) {
	ca, dir := certtest.New(t), t.TempDir()
	wild, exact := ca.Issue(dir+"/a", "*.example.com"), ca.Issue(dir+"/secret/tls", "go.example.com")
	address, certbot := ca.Issue(dir+"/ip", "127.0.0.1"), ca.Issue(dir+"/live/x", "b.example")
	must(t, os.Rename(dir+"/live/x.crt", dir+"/live/fullchain.pem"))
	must(t, os.Rename(dir+"/live/x.key", dir+"/live/privkey.pem"))
	must(t, os.Link(ca.File, dir+"/secret/ca.crt"))
	ca.IssueUntil(time.Now().Add(time.Hour), dir+"/replaced", "go.example.com")
	expired := time.Now().Add(-time.Hour).Truncate(time.Second)
	ca.IssueUntil(expired, dir+"/expired", "old.example.com")

	s, want := serve(t, ca, dir)
	want("GO.example.com", exact)
	want("other.example.com", wild)
	want("old.example.com", wild)
	want("b.example", certbot)
	want("127.0.0.1", address)
	want("a.b.example.com", "is valid for *.example.com, not")
	if got := s.index.Load().expiry; !got.Equal(expired) {
		t.Errorf("the first expiry is %v, want %v", got, expired)
	}
}

func TestABadReloadKeepsTheLastGoodCertificates(t *testing.T) {
	ca, dir := certtest.New(t), t.TempDir()
	a, b := ca.Issue(dir+"/a", "a.example"), ca.Issue(dir+"/b", "b.example")
	s, want := serve(t, ca, dir)
	reload := func(wantChange, wantError bool) {
		t.Helper()
		if changed, err := s.Reload(); changed != wantChange || (err != nil) != wantError || s.failing.Load() != wantError {
			t.Fatalf("Reload gave %v, %v", changed, err)
		}
	}
	reload(false, false)
	want("b.example", b)

	// A renewal that is half done holds up no other.
	staged := t.TempDir() + "/a"
	renewed := ca.Issue(staged, "a.example")
	must(t, os.Rename(staged+".crt", dir+"/a.crt"))
	b = ca.Issue(dir+"/b", "b.example")
	reload(true, true)
	want("a.example", a)
	want("b.example", b)
	must(t, os.Rename(staged+".key", dir+"/a.key"))
	reload(true, false)
	want("a.example", renewed)

	must(t, os.Remove(dir+"/b.crt"))
	reload(true, false)
	want("b.example", "not b.example")
	must(t, os.RemoveAll(dir))
	reload(false, true)
	must(t, os.Mkdir(dir, 0o700))
	reload(false, true)
	must(t, os.WriteFile(dir+"/junk.crt", nil, 0o600))
	reload(false, true)
	want("a.example", renewed)
}

func TestOpenRefusesAnUnusableFolder(t *testing.T) {
	ca := certtest.New(t)
	for reason, prepare := range map[string]func(dir string){
		"has no NAME.crt":             func(string) {},
		"no subject alternative name": func(dir string) { ca.Issue(dir + "/a") },
		"b.key: no such file": func(dir string) {
			ca.Issue(dir+"/a", "a.example")
			must(t, os.Link(dir+"/a.crt", dir+"/b.crt"))
		},
	} {
		dir := t.TempDir()
		prepare(dir)
		if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want %q", err, reason)
		}
	}
}

func TestACertificateThatIsNotValidYetYieldsToAnIssuedOne(t *testing.T) {
	dir := t.TempDir()
	certtest.New(t).Issue(dir+"/a", "a.example")
	s, err := Open(dir)
	must(t, err)
	x, obtained := s.index.Load(), new(tls.Certificate)
	issued := func(string) *tls.Certificate { return obtained }
	early := x.first.Leaf.NotBefore.Add(-time.Hour)
	if x.choose(&tls.ClientHelloInfo{ServerName: "a.example"}, issued, early) != obtained {
		t.Error("the folder's certificate is served before its time")
	}
}
