package blocklist

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// expect loads, and checks that host is then the one entry.
func expect(t *testing.T, lists *Lists, host string, fails bool) {
	t.Helper()
	err := lists.Load(t.Context())
	reason, ok := lists.Match(host, "", "/", "")
	if !ok || lists.Len() != 1 || !lists.Complete() || (err != nil) != fails {
		t.Fatalf("%s: matched %t among %d entries, %v", host, ok, lists.Len(), err)
	}
	if strings.Contains(reason, "secret") || fails && strings.Contains(err.Error(), "secret") {
		t.Fatalf("a secret is in %q or %v", reason, err)
	}
}

func TestAFileIsFollowedAndOutlivesDamage(t *testing.T) {
	path, stamp := filepath.Join(t.TempDir(), "list"), time.Now()
	write := func(text string) {
		if os.WriteFile(path, []byte(text), 0o600) != nil || os.Chtimes(path, stamp, stamp) != nil {
			t.Fatal("cannot write the list")
		}
	}
	lists, _ := New([]string{path}, 0)
	lists.now = func() time.Time { return stamp }
	if lists.Load(t.Context()) == nil || lists.Complete() {
		t.Fatal("a missing file loaded")
	}
	write("a.example")
	expect(t, lists, "a.example", false)
	first := lists.Fingerprint()
	write("b.example") // the same size and time
	expect(t, lists, "b.example", false)
	if lists.Fingerprint() == first {
		t.Error("the fingerprint did not change")
	}
	write("")
	expect(t, lists, "b.example", true)
	write("not a list")
	expect(t, lists, "b.example", true)
	write("# again\n0.0.0.0 A.example")
	expect(t, lists, "a.example", false)
	if lists.Fingerprint() != first {
		t.Error("equal entries have another fingerprint")
	}
}

func TestAURLIsFetchedWhenDueAndOutlivesAnOutage(t *testing.T) {
	var body atomic.Pointer[string]
	var requests, downloads atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		text := *body.Load()
		switch _, password, _ := r.BasicAuth(); {
		case text == "" || password != "secret":
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.Header.Get("If-None-Match") == `"`+text+`"`:
			w.WriteHeader(http.StatusNotModified)
		default:
			downloads.Add(1)
			w.Header().Set("ETag", `"`+text+`"`)
			_, _ = io.WriteString(w, text)
		}
	}))
	defer server.Close()
	lists, _ := New([]string{strings.Replace(server.URL, "//", "//me:secret@", 1) + "/secret/list?key=secret"}, time.Hour)
	now := time.Now()
	lists.now = func() time.Time { return now }
	for i, step := range []struct {
		wait                time.Duration
		served, listed      string
		fails               bool
		requests, downloads int32
	}{
		{0, "a.example", "a.example", false, 1, 1},
		{time.Minute, "b.example", "a.example", false, 1, 1},
		{time.Hour, "a.example", "a.example", false, 2, 1},
		{time.Hour, "", "a.example", true, 3, 1},
		{time.Second, "b.example", "a.example", true, 3, 1},
		{firstRetry, "<html>", "a.example", true, 4, 2},
		{2 * firstRetry, "b.example", "b.example", false, 5, 3},
	} {
		now = now.Add(step.wait)
		body.Store(&step.served)
		expect(t, lists, step.listed, step.fails)
		if requests.Load() != step.requests || downloads.Load() != step.downloads {
			t.Fatalf("step %d: %d requests, %d downloads", i, requests.Load(), downloads.Load())
		}
	}
	server.Close()
	now = now.Add(time.Hour)
	expect(t, lists, "b.example", true)
}

func TestABadSourceIsRefusedWithoutItsSecrets(t *testing.T) {
	for _, bad := range []string{"", "ftp://me:secret@a.example/", "https://me:secret@a b/"} {
		if _, err := New([]string{"list", bad}, time.Hour); err == nil || !strings.Contains(err.Error(), "number 2") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", bad, err)
		}
	}
}
