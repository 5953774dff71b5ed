package release

import (
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/localserver"
)

var recordTo = flag.String("record", "", "a new folder for the fixtures of the programs under test")

// writes make one of everything. The first link is left to be archived.
var writes = []string{
	`POST /v1/links {"code": "cold", "url": "https://example.com/cold", "title": "Archived", "forward_query": true}`,
	`POST /v1/workspaces {"name": "second"}`,
	`POST /v1/links?workspace_id=2 {"code": "theirs", "url": "https://example.com/theirs"}`,
	`PUT /v1/policy {"blocked_hosts": ["bad.example"]}`,
	`POST /v1/webhooks {"url": "https://hooks.invalid/", "events": ["link.deleted"], "paused": true}`,
	`POST /v1/domains {"name": "brand.example", "case_insensitive": true, "root_url": "https://example.com/root",
		"not_found_url": "https://example.com/lost", "assetlinks": [{"relation": []}]}`,
	`POST /v1/campaigns {"name": "spring", "ends_at": "2200-01-01T00:00:00Z"}`,
	`POST /v1/links {"url": "https://example.com/generated"}`,
	`POST /v1/links {"code": "Mixed", "domain": "brand.example", "url": "https://example.com/mixed"}`,
	`POST /v1/links {"code": "sale", "url": "https://example.com/first", "title": "Harvest sale", "tags": ["a", "b"]}`,
	`PATCH /v1/links/sale {"url": "https://example.com/a%2Fb//../c?d&e#f"}`,
	`POST /v1/links {"code": "bücher/🐦", "url": "https://bücher.example/ä", "redirect_status": 308, "clicks": 7}`,
	`POST /v1/links {"code": "mail", "url": "https://example.com/?to=1", "campaign": "spring", "external_id": "r1",
		"lifetime": "campaign", "utm": {"source": "mail"}}`,
	`POST /v1/campaigns/spring/jobs {"action": "retarget", "url": "https://example.com/new", "keep_query": true}`,
	`POST /v1/links {"code": "routed", "url": "https://example.com/else", "rules": [
		{"country": ["KP"], "block": true},
		{"language": ["de"], "time": {"days": ["mon"], "hours": "09:00-17:00", "tz": "Europe/Berlin"}, "block": true},
		{"name": "phone", "os": ["ios"], "device": ["mobile"], "query": {"app": "*"}, "url": "https://example.com/ios"},
		{"name": "test", "split": [{"url": "https://example.com/a", "weight": 3}, {"url": "https://example.com/b"}]}]}`,
	`POST /v1/links {"code": "guide", "url": "https://example.com/guide?v=1", "forward_path": true,
		"forward_query": true, "rate_limit": {"requests": 1000, "seconds": 60}}`,
	`POST /v1/links {"code": "locked", "url": "https://example.com/locked", "password": "sesame"}`,
	`POST /v1/links {"code": "limited", "url": "https://example.com/limited", "max_clicks": 9, "confirm_page": true}`,
	`POST /v1/links {"code": "once", "url": "https://example.com/once", "max_clicks": 1}`,
	`POST /v1/links {"code": "later", "url": "https://example.com/later", "starts_at": "2200-01-01T00:00:00Z"}`,
	`POST /v1/links {"code": "over", "url": "https://example.com/over", "expires_at": "2020-01-01T00:00:00Z"}`,
	`POST /v1/links {"code": "off", "url": "https://example.com/off", "disabled": true}`,
	`POST /v1/links {"code": "removed", "url": "https://example.com/removed", "fallback_url": "https://example.com/f"}`,
	`DELETE /v1/links/removed `,
	`POST /v1/links {"code": "harmful", "url": "https://example.com/harmful"}`,
	`POST /v1/reviews {"code": "harmful", "action": "block", "reason": "phishing"}`,
	`POST /v1/invitations {"email": "invited@example.com"}`,
}

// reads have answers that time does not change. DAY is the day of the recording.
var reads = []string{
	"/v1/links", "/v1/links?workspace_id=2", "/v1/links?q=harvest", "/v1/links?status=archived", "/v1/links?tag=a",
	"/v1/links/sale/history", "/v1/campaigns/spring", "/v1/campaigns/spring/jobs", "/v1/domains", "/v1/workspaces",
	"/v1/policy", "/v1/reviews", "/v1/keys", "/v1/members", "/v1/audit", "/v1/webhooks", "/v1/webhooks/1/deliveries/1",
	"/v1/stats?from=DAY&to=DAY", "/v1/links/routed/stats?from=DAY&to=DAY", "/v1/stats/top?from=DAY&to=DAY",
	"/v1/clicks?from=DAY&to=DAY",
}

// visits leave the archived link alone, since a click would bring it back.
var visits = []visit{
	{Path: "/sale"}, {Path: "/b%C3%BCcher/%F0%9F%90%A6"}, {Path: "/mail"}, {Path: "/theirs"},
	{Path: "/routed"}, {Path: "/routed?app=1"}, {Path: "/guide/start?q=2"},
	{Path: "/locked"}, {Path: "/locked", Form: "password=sesame"}, {Path: "/limited"}, {Path: "/once"},
	{Path: "/later"}, {Path: "/over"}, {Path: "/off"}, {Path: "/removed"}, {Path: "/harmful"}, {Path: "/unknown"},
	{Host: "brand.example", Path: "/mIXED"}, {Host: "brand.example", Path: "/"}, {Host: "brand.example", Path: "/x"},
	{Host: "brand.example", Path: "/.well-known/assetlinks.json"},
}

func TestRecord(t *testing.T) {
	if *recordTo == "" {
		t.Skip("runs only with -record")
	}
	f := fixture(*recordTo)
	st.Must(t, os.MkdirAll("testdata", 0o750))
	st.Must(t, os.Mkdir(*recordTo, 0o750))
	s := st.Start(t, stack.Options{ControlArgs: controlArgs})
	control, edge := s.Controls[0], s.Edges[0]
	seen := furnish(t, s)

	st.Visit(t, edge, "/once")
	st.Do(t, stack.Client{URL: edge.URL}, "POST", "/limited", "")
	st.Settle(t, s)
	for _, v := range visits {
		seen.Visits = append(seen.Visits, v.repeat(t, edge))
	}
	edge.Stop() // which hands its clicks over
	st.Must(t, edge.Start(t.Context()))
	for _, path := range reads {
		path = strings.ReplaceAll(path, "DAY", time.Now().UTC().Format(time.DateOnly))
		seen.Answers[path] = st.Call[json.RawMessage](t, s.API, "GET", path, nil)
	}
	f.write(t, "export.ndjson", pipit(t, s, "export"))
	f.write(t, "openapi.json", st.Do(t, s.API, "GET", "/openapi.json", nil).Body)
	f.write(t, "commands.txt", commandFacts(t).String())
	f.write(t, "exported.txt", exportedFacts(t).String())

	spooled := map[string]int64{"sale": 3, "routed": 2}
	for code, clicks := range spooled {
		seen.Clicks[code] = clicks + st.Call[stack.Link](t, s.API, "GET", "/v1/links/"+code, nil).Clicks
	}
	control.Stop()
	for code, clicks := range spooled {
		for range clicks {
			st.Visit(t, edge, "/"+code)
		}
	}
	edge.Stop()
	snapshot, err := os.ReadFile(filepath.Join(edge.DataDir, "snapshot"))
	st.Must(t, err)
	f.pack(t, "snapshot.gz", string(snapshot))
	st.Must(t, os.CopyFS(f.path("edge"), os.DirFS(edge.DataDir)))
	st.Must(t, os.Remove(f.path("edge/snapshot")))
	f.pack(t, "database.sql.gz", dumpDatabase(t, s))
	f.write(t, "redis.json", encode(t, dumpRedis(t, s)))
	f.write(t, "observed.json", encode(t, seen))
}

func furnish(t *testing.T, s *stack.Stack) observed {
	control := s.Controls[0]
	restart := func(args ...string) {
		control.Stop()
		control.Args = append(control.Args, args...)
		st.Must(t, control.Start(t.Context()))
	}
	await := func(path, text string) {
		st.Eventually(t, path+" has "+text, func() bool {
			return strings.Contains(st.Do(t, s.API, "GET", path, nil).Body, text)
		})
	}
	for i, write := range writes {
		parts := strings.SplitN(write, " ", 3)
		st.Call[json.RawMessage](t, s.API, parts[0], parts[1], parts[2])
		if i == 0 {
			restart("--archive-after", "1s")
			await("/v1/links/cold", `"archived":true`)
			restart("--archive-after", "0")
		}
	}
	await("/v1/campaigns/spring/jobs", `"state":"done"`)
	await("/v1/webhooks/1/deliveries", "link.deleted")

	invitation := st.Call[struct{ URL string }](t, s.API, "POST", "/v1/invitations", st.Object{"role": "admin"})
	join, err := url.Parse(invitation.URL)
	st.Must(t, err)
	signIn(t, s, join.Path)

	type key struct {
		ID  int
		Key string
	}
	kept := st.Call[key](t, s.API, "POST", "/v1/keys", st.Object{"name": "kept", "role": "viewer"})
	revoked := st.Call[key](t, s.API, "POST", "/v1/keys", st.Object{"name": "revoked"})
	st.Call[json.RawMessage](t, s.API, "DELETE", fmt.Sprint("/v1/keys/", revoked.ID), nil)
	return observed{
		Key: kept.Key, RevokedKey: revoked.Key, Answers: map[string]json.RawMessage{}, Clicks: map[string]int64{},
	}
}

// dumpDatabase gives plain SQL, without comments and psql's own commands.
func dumpDatabase(t *testing.T, s *stack.Stack) string {
	program, err := localserver.PostgresProgram("pg_dump", "")
	st.Must(t, err)
	dump, err := exec.CommandContext(t.Context(), program, "--inserts", "--no-owner", s.DatabaseURL).Output()
	st.Must(t, err)
	return regexp.MustCompile(`(?m)^(--.*|\\.*|)\n`).ReplaceAllString(string(dump), "")
}

// dumpRedis gives the strings that last: links and the cursor of repairs.
func dumpRedis(t *testing.T, s *stack.Stack) map[string][]byte {
	redis, values := connectRedis(t, s), map[string][]byte{}
	keys, err := redis.Do(t.Context(), redis.B().Keys().Pattern("pipit:*").Build()).AsStrSlice()
	st.Must(t, err)
	for _, key := range keys {
		if !regexp.MustCompile(`:(rate:|bans:|repairing)`).MatchString(key) {
			values[key], err = redis.Do(t.Context(), redis.B().Get().Key(key).Build()).AsBytes()
			st.Must(t, err)
		}
	}
	return values
}

func encode[T any](t *testing.T, value T) string {
	text, err := json.MarshalIndent(value, "", "\t")
	st.Must(t, err)
	return string(text) + "\n"
}

// pack is for what holds a snapshot, which is a megabyte of mostly zeros.
func (f fixture) pack(t *testing.T, name, content string) {
	var packed strings.Builder
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write([]byte(content))
	st.Must(t, err)
	st.Must(t, packer.Close())
	f.write(t, name, packed.String())
}

func (f fixture) write(t *testing.T, name, content string) {
	st.Must(t, os.WriteFile(f.path(name), []byte(content), 0o600))
}
