package release

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/redis/rueidis"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestMain(m *testing.M) { st.Main(m) }

const (
	century  = "876000h"
	email    = "member@example.com"
	password = "a password for the fixture"
)

// controlArgs keep the fixtures from ageing.
var controlArgs = []string{
	"--base-url", "https://go.example", "--code-secret", strings.Repeat("c", 32), "--filter-capacity", "100",
	"--archive-after", "0", "--expired-retention", "0",
	"--feed-retention", century, "--click-retention", century, "--webhook-retention", century,
}

// fixture is the folder of one release.
type fixture string

// observed is what the release's programs made of their own data.
type observed struct {
	Key, RevokedKey string
	Answers         map[string]json.RawMessage // of the API, by path
	Visits          []visit
	Clicks          map[string]int64 // by code, with those in the spool
}

// visit is a request to an edge, with its answer. One with a form is a POST.
type visit struct {
	Host, Path, Form string `json:",omitempty"`
	Status           int
	Location         string `json:",omitempty"`
}

func (v visit) repeat(t *testing.T, edge *stack.Edge) visit {
	t.Helper()
	method := "GET"
	if v.Form != "" {
		method = "POST"
	}
	got := st.Do(t, stack.Client{URL: edge.URL}, method, v.Path, v.Form, "Host", v.Host, "Content-Type", formType)
	v.Status, v.Location = got.Status, got.Location()
	return v
}

const formType = "application/x-www-form-urlencoded"

// signIn posts the member's address and password to a page of the dashboard, and wants a session.
func signIn(t *testing.T, s *stack.Stack, path string) {
	t.Helper()
	form := "email=" + email + "&password=" + strings.ReplaceAll(password, " ", "+")
	got := st.Do(t, stack.Client{URL: s.API.URL}, "POST", path, form, "Content-Type", formType)
	if got.Location() != "/links" {
		t.Fatalf("signing in at %s: %s", path, got)
	}
}

func eachRelease(t *testing.T, test func(*testing.T, fixture)) {
	releases, err := os.ReadDir("testdata")
	st.Must(t, err)
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) { test(t, fixture(filepath.Join("testdata", release.Name()))) })
	}
}

func (f fixture) path(name string) string { return filepath.Join(string(f), name) }

func (f fixture) read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(f.path(name))
	st.Must(t, err)
	return string(content)
}

func (f fixture) unpack(t *testing.T, name string) string {
	t.Helper()
	unpacker, err := gzip.NewReader(strings.NewReader(f.read(t, name)))
	st.Must(t, err)
	content, err := io.ReadAll(unpacker)
	st.Must(t, err)
	return string(content)
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	st.Must(t, json.Unmarshal([]byte(text), &value))
	return value
}

// restore returns a stack with the release's database, Redis and edge directory, in which no program runs yet.
func (f fixture) restore(t *testing.T) *stack.Stack {
	s := st.Start(t, stack.Options{Edges: -1, ControlArgs: controlArgs})
	s.Controls[0].Stop()
	db, err := pgx.Connect(t.Context(), s.DatabaseURL)
	st.Must(t, err)
	_, err = db.Exec(t.Context(), "DROP SCHEMA public CASCADE; CREATE SCHEMA public;"+f.unpack(t, "database.sql.gz"))
	st.Must(t, err)
	st.Must(t, db.Close(t.Context()))

	redis := connectRedis(t, s)
	st.Must(t, redis.Do(t.Context(), redis.B().Flushall().Build()).Error())
	for key, value := range decode[map[string][]byte](t, f.read(t, "redis.json")) {
		st.Must(t, redis.Do(t.Context(), redis.B().Set().Key(key).Value(string(value)).Build()).Error())
	}
	st.Must(t, os.CopyFS(filepath.Join(s.Dir, "edge0"), os.DirFS(f.path("edge"))))
	st.Must(t, os.WriteFile(filepath.Join(s.Dir, "edge0", "snapshot"), []byte(f.unpack(t, "snapshot.gz")), 0o600))
	return s
}

func connectRedis(t *testing.T, s *stack.Stack) rueidis.Client {
	client, err := rueidis.NewClient(rueidis.MustParseURL(s.RedisURL))
	st.Must(t, err)
	t.Cleanup(client.Close)
	return client
}

// pipit runs a client command, and returns its output.
func pipit(t *testing.T, s *stack.Stack, args ...string) string {
	t.Helper()
	var complaints strings.Builder
	cmd := s.Command(t.Context(), args...)
	cmd.Dir, cmd.Stderr = t.TempDir(), &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("pipit %v: %v\n%s%s", args, err, output, &complaints)
	}
	return string(output)
}

// facts is a set of statements about a release. Today's programs may add to it, and take nothing away.
type facts map[string]bool

func (f facts) add(words ...string) { f[strings.Join(words, " ")] = true }

func (f facts) String() string { return strings.Join(slices.Sorted(maps.Keys(f)), "\n") + "\n" }

func parseFacts(text string) facts {
	f := facts{}
	for line := range strings.Lines(text) {
		f.add(strings.TrimSpace(line))
	}
	return f
}

// without lists the facts that others lacks.
func (f facts) without(others facts) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(fact string) bool { return others[fact] })
}

func wantKept(t *testing.T, released, today facts) {
	t.Helper()
	if len(released) == 0 {
		t.Error("the fixture has nothing to compare")
	}
	for _, fact := range released.without(today) {
		t.Errorf("gone since the release: %s", fact)
	}
}
