package links_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"pipit/control/internal/access"
	"pipit/control/internal/campaigns"
	"pipit/control/internal/postgres/pgtest"
	"pipit/control/internal/transfer"
	"pipit/control/internal/transfer/uploads"
)

// entangledFile is an export whose rows share few codes, destinations and IDs, and often lead to each other.
func entangledFile(random *rand.Rand, round int) string {
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	own, other := fmt.Sprintf("a%d.example", round), fmt.Sprintf("b%d.example", round)
	code := func() string { return fmt.Sprint(pick("k", "k", "K"), round, "-", random.IntN(4)) }
	host := func() string { return pick("s.example", "s.example", own, other) }
	url := func() string {
		short := "https://" + host() + "/" + code()
		return pick(short, short, short, "https://example.com/1", "https://example.com/2")
	}
	lines := []string{
		`{"pipit_export":1}`,
		fmt.Sprintf(`{"type":"domain","name":%q,"case_insensitive":true,"root_url":%q}`,
			own, pick("https://example.com/", "https://example.com/", "https://s.example/")),
		fmt.Sprintf(`{"type":"campaign","name":"c%d","ends_at":%q}`,
			round, pick("2090-01-01T00:00:00Z", "1950-01-01T00:00:00Z")),
	}
	const rows = 40
	for range rows {
		link := map[string]string{"type": "link", "domain": host(), "code": code(), "url": url()}
		switch random.IntN(8) {
		case 0, 1:
			link["fallback_url"] = url()
		case 2:
			link["code"], link["url"] = fmt.Sprint("same", round), "https://example.com/1"
			link[pick("title", "fallback_url")] = pick("https://example.com/1", "https://example.com/2")
		case 3:
			link["code"], link["url"], link["external_id"] = "", "https://example.com/1", fmt.Sprint(round)
		case 4:
			link["campaign"], link["lifetime"] = fmt.Sprint("c", round), "campaign"
		}
		line, _ := json.Marshal(link)
		lines = append(lines, string(line))
	}
	return strings.Join(append(lines, fmt.Sprintf(`{"type":"end","links":%d}`, rows)), "\n")
}

// inPieces sends a batch as many, each of up to size rows.
func inPieces(create transfer.CreateLinks, size int) transfer.CreateLinks {
	return func(ctx context.Context, batch transfer.Batch, each func(transfer.Result) error) error {
		for from := 0; from < len(batch.Rows); from += size {
			piece := transfer.Batch{Rows: batch.Rows[from:min(from+size, len(batch.Rows))], DryRunID: batch.DryRunID}
			if err := create(ctx, piece, each); err != nil {
				return err
			}
		}
		return nil
	}
}

func TestADryRunEqualsTheRealRun(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t)
	s, random := start(t, db), rand.New(rand.NewPCG(18, 1))
	service := transfer.Service{Links: s.Service, Domains: s.Domains, Campaigns: &campaigns.Service{DB: db}}
	stored := func() (rows string) {
		must(t, db.QueryRow(t.Context(), `SELECT concat_ws(' ', (SELECT count(*) FROM links),
			(SELECT sum(version) FROM domains), (SELECT count(*) FROM campaigns), (SELECT count(*) FROM link_reuse),
			(SELECT count(*) FROM audit), (SELECT count(*) FROM dry_run_notes))`).Scan(&rows))
		return rows
	}
	var reasons strings.Builder
	// Two files share each round's names, so the second also meets what is stored.
	for number := range 12 {
		actor, file := operator, entangledFile(random, number/2)
		actor.Role = []access.Role{access.Editor, access.Admin, access.Operator}[number%3]
		server := uploads.Local{Service: service, Actor: actor}
		run := func(dryRun bool) (transfer.ImportSummary, string) {
			var refused strings.Builder
			summary, err := transfer.Import{
				Source: transfer.Source{File: strings.NewReader(file)}, DryRun: dryRun, Refused: &refused,
				Create: inPieces(server.CreateLinks, []int{1, 7, 100}[random.IntN(3)]), Registry: server,
			}.Do(t.Context())
			must(t, err)
			summary.DryRun, summary.Refused.First = false, nil // the file has them all
			return summary, regexp.MustCompile(`the link \w{7},`).ReplaceAllString(refused.String(), "a generated code")
		}
		before := stored()
		foretold, foretoldRows := run(true)
		if after := stored(); after != before {
			t.Fatalf("file %d: the dry run changed the counts from %s to %s", number, before, after)
		}
		done, doneRows := run(false)
		if !reflect.DeepEqual(foretold, done) || foretoldRows != doneRows {
			t.Fatalf("file %d:\n%s\ndry:  %+v\n%s\nreal: %+v\n%s", number, file, foretold, foretoldRows, done, doneRows)
		}
		fmt.Fprint(&reasons, doneRows, done.Notes)
	}
	for _, kind := range []string{"make a loop", "is taken", "differs in", "workspace's domains", "has an ends_at"} {
		if !strings.Contains(reasons.String(), kind) {
			t.Errorf("no generated row was answered with %q", kind)
		}
	}
}
