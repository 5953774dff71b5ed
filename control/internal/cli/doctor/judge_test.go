package doctor

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pipit/control/internal/feed"
)

// only checks that a judgement has one finding, which mentions the given words.
func only(t *testing.T, words string, judge func(*report)) {
	t.Helper()
	var r report
	if judge(&r); len(r.findings) != 1 || !strings.Contains(r.findings[0].Detail, words) || (r.findings[0].Level == OK) != (r.findings[0].Advice == "") {
		t.Errorf("got %+v, want one finding about %q", r.findings, words)
	}
}

func TestEachRiskySettingOfPostgresIsNamed(t *testing.T) {
	for words, spoil := range map[string]func(*postgresState){
		"durable commits":    func(s *postgresState) { s.standbys, s.synchronous = 1, "*" },
		"version 13":         func(s *postgresState) { s.major = 13 },
		"LATIN1":             func(s *postgresState) { s.encoding = "LATIN1" },
		"synchronous_commit": func(s *postgresState) { s.commit = "off" },
		"asynchronously":     func(s *postgresState) { s.standbys = 1 },
		"90 of 100":          func(s *postgresState) { s.connections = 90 },
		"tables":             func(s *postgresState) { s.migrated = false },
	} {
		s := postgresState{major: 15, limit: 100, fsync: "on", fullPages: "on", commit: "on", encoding: "UTF8", migrated: true}
		spoil(&s)
		only(t, words, func(r *report) { checkPostgres(r, s) })
	}
}

func TestEachRiskySettingOfRedisIsNamed(t *testing.T) {
	for words, info := range map[string]string{
		"replica":        "role:slave\r\nmaxmemory:1\r\n",
		"may grow":       "maxmemory:0\r\n",
		"refuses writes": "maxmemory:1\r\nmaxmemory_policy:noeviction\r\n",
	} {
		only(t, words, func(r *report) { checkRedis(r, info) })
	}
}

func TestEachTroubleOfAnEdgeIsNamed(t *testing.T) {
	for words, spoil := range map[string]func(*feed.Edge){
		"follows the feed": func(*feed.Edge) {},
		"last reported":    func(e *feed.Edge) { e.Connected, e.Ready = false, false },
		"2.5 s behind":     func(e *feed.Edge) { e.LagMS = 2500 },
		"32 MiB":           func(e *feed.Edge) { e.SpoolBytes = 32 << 20 },
		"dropped 3":        func(e *feed.Edge) { e.DroppedClicks = 3 },
		"runs v1":          func(e *feed.Edge) { e.Version = "v1" },
	} {
		e := feed.Edge{Connected: true, Ready: true, Version: "v2"}
		spoil(&e)
		only(t, words, func(r *report) { checkEdge(r, e, "v2") })
	}
}

func TestAReplicaInARedisClusterIsNoFault(t *testing.T) {
	const info = "role:slave\r\ncluster_enabled:1\r\nmaxmemory:1\r\n"
	only(t, "in use", func(r *report) { checkRedis(r, info) })
}

func TestDataThatNoInstalledPostgresReadsIsAFault(t *testing.T) {
	var e checker
	e.DataDir = t.TempDir()
	data := filepath.Join(e.DataDir, "postgres", "data")
	err := errors.Join(os.MkdirAll(data, 0o700), os.WriteFile(filepath.Join(data, "PG_VERSION"), []byte("10\n"), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	var r report
	e.machine(t.Context(), &r)
	isOfPostgres := func(f Finding) bool { return f.Level == Fail && strings.Contains(f.Detail, "Postgres") }
	if !slices.ContainsFunc(r.findings, isOfPostgres) {
		t.Errorf("got %+v", r.findings)
	}
}
