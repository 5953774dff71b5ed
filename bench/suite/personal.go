package suite

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/redis/rueidis"
	"golang.org/x/sync/errgroup"

	"pipit/bench/load"
	"pipit/bench/stack"
)

// The two large campaigns take turns by job, and the two products by row. So each has half of the links, and no
// link has both.
var (
	seasons  = [2]string{"spring", "autumn"}
	products = [2]string{"boots", "sandals"}
)

// pilotLinks is the size of the small campaign, which is the oldest.
const pilotLinks = 100

func recipient(i int) string { return fmt.Sprintf("cust-%08d", i) }

func personalURL(i int, campaign string) string {
	return fmt.Sprintf("https://shop.example/offers/%s?utm_source=sms&utm_medium=text&utm_campaign=%s&rid=%s",
		products[i%2], campaign, recipient(i))
}

func personalRow(i int, campaign string) string {
	return fmt.Sprintf(`{"url":%q,"external_id":%q,"campaign":%q,"tags":["sms","%[3]s-list"]}`,
		personalURL(i, campaign), recipient(i), campaign)
}

// sender makes personal links job by job, and clicks each once, in random order, while it makes the next job.
type sender struct {
	*installation
	jobSize, links int
	firstCode      string
	clicks         *load.ClickStream
}

// personal grows one installation from a million personal links to ten million, and asks the same at both sizes.
func (b *Suite) personal(ctx context.Context) error {
	few, many := b.size(1_000_000), b.size(10_000_000)
	b.Section(fmt.Sprintf("Personal links: each has an ID, a campaign, two tags and one click; %d, then %d", few, many))
	options := stack.Options{Edges: -1, ControlArgs: []string{"--profiles", "--api-rate-limit", "0"}}
	return b.with(ctx, options, func(installed *installation) error {
		s := &sender{installation: installed, jobSize: few / 10, clicks: load.NewClickStream(installed.Stack)}
		asker, err := s.asker(ctx)
		if err != nil {
			return err
		}
		if err := cmp.Or(s.oddOneOut(ctx), s.growTo(ctx, b, few), b.bytes(ctx, s)); err != nil {
			return err
		}
		questions := s.questions()
		before, err := asker.cost(ctx, questions)
		if err != nil {
			return err
		}
		if err := s.growTo(ctx, b, many); err != nil {
			return err
		}
		after, err := asker.cost(ctx, questions)
		if err != nil {
			return err
		}
		b.judgeGrowth(questions, before, after)
		return b.tableBytes(ctx, s, func(string, float64) {})
	})
}

// oddOneOut makes an old link that is like no other.
func (s *sender) oddOneOut(ctx context.Context) error {
	_, err := stack.Call[struct{}](ctx, s.API, http.MethodPost, "/v1/domains", `{"name":"rare.example"}`)
	if err != nil {
		return err
	}
	_, err = stack.Call[struct{}](ctx, s.API, http.MethodPost, "/v1/links", `{"url":"https://museum.example/narwhal",
		"title":"Zebra crossing","code":"poster-north","domain":"rare.example","tags":["poster"],"disabled":true}`)
	return err
}

func (s *sender) growTo(ctx context.Context, b *Suite, links int) error {
	began, had := time.Now(), s.links
	var clicking errgroup.Group
	clicking.SetLimit(1)
	for s.links < links {
		first, job := s.links, s.links/s.jobSize
		size, campaign := (job+1)*s.jobSize-first, seasons[job%2]
		if first == 0 {
			size, campaign = min(size, pilotLinks), "pilot"
		}
		codes, err := s.fill(ctx, size, func(i int) string { return personalRow(first+i, campaign) })
		if err != nil {
			return cmp.Or(clicking.Wait(), err)
		}
		s.links, s.firstCode = first+size, cmp.Or(s.firstCode, codes[0])
		// A job goes out every hour, and the last has just gone.
		sent := began.Add(time.Duration(job-b.size(10_000_000)/s.jobSize) * time.Hour)
		clicking.Go(func() error { return clickEach(ctx, s.clicks, codes, sent) })
	}
	if err := clicking.Wait(); err != nil {
		return err
	}
	took := time.Since(began)
	b.Figure(fmt.Sprintf("made and clicked, up to %d", links), "%s, %.0f a second",
		took.Round(time.Second), float64(links-had)/took.Seconds())
	counted, err := s.counted(ctx, "/v1/stats")
	if err == nil && counted != int64(s.links) {
		err = fmt.Errorf("%d of %d clicks were counted", counted, s.links)
	}
	return cmp.Or(err, s.rest(ctx))
}

// clickEach spreads the clicks over an hour.
func clickEach(ctx context.Context, clicks *load.ClickStream, codes []string, from time.Time) error {
	const batch = 500
	order := rand.New(rand.NewPCG(1, 2)).Perm(len(codes))
	for done := 0; done < len(order); {
		at := from.Add(time.Hour * time.Duration(done) / time.Duration(len(order)))
		clicks.Seal(min(batch, len(order)-done), at, func() string {
			done++
			return codes[order[done-1]]
		})
		if clicks.Full() || done == len(order) {
			if err := clicks.Ship(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// clickedCampaign makes personal links in the campaign "spring", each clicked once in the last hour.
func (s *installation) clickedCampaign(ctx context.Context, links int) error {
	codes, err := s.fill(ctx, links, func(i int) string { return personalRow(i, "spring") })
	if err != nil {
		return err
	}
	return cmp.Or(clickEach(ctx, load.NewClickStream(s.Stack), codes, time.Now().Add(-time.Hour)), s.rest(ctx))
}

// Of a table's name, these say whose its bytes are. The feed's events and the filter do not stay with a link.
var (
	ofClicks  = regexp.MustCompile(`click|link_days|visit|recipient`)
	temporary = regexp.MustCompile(`^(feed|snapshot)_`)
)

func (b *Suite) bytes(ctx context.Context, s *sender) error {
	var link, click float64
	err := b.tableBytes(ctx, s, func(table string, each float64) {
		switch {
		case ofClicks.MatchString(table):
			click += each
		case !temporary.MatchString(table):
			link += each
		}
	})
	redis, redisErr := s.redisBytes(ctx)
	for _, row := range []struct {
		what         string
		bytes, limit float64
	}{
		{"bytes in Postgres for a link, with all indexes", link, 300},
		{"for its one click, rollups included", click, 200},
		{"in Redis", redis / float64(s.links), 200},
	} {
		b.Target(row.what, fmt.Sprintf("%.0f", row.bytes), fmt.Sprint(row.limit, " or less"), row.bytes <= row.limit)
	}
	return cmp.Or(err, redisErr)
}

// tableBytes prints each table's bytes for a link, as they lie: with its partitions, indexes and free space.
func (b *Suite) tableBytes(ctx context.Context, s *sender, each func(table string, bytes float64)) error {
	rows, _ := s.db.Query(ctx, `
		SELECT coalesce(pg_partition_root(oid), oid::regclass)::text, sum(pg_total_relation_size(oid))::float / $1
		FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace GROUP BY 1 ORDER BY 2 DESC`, s.links)
	var (
		table string
		bytes float64
		large []string
	)
	_, err := pgx.ForEachRow(rows, []any{&table, &bytes}, func() error {
		each(table, bytes)
		if bytes >= 1 {
			large = append(large, fmt.Sprintf("%s %.0f", table, bytes))
		}
		return nil
	})
	b.Figure(fmt.Sprintf("bytes by table, at %d", s.links), "%s", strings.Join(large, ", "))
	return err
}

func (s *installation) redisBytes(ctx context.Context) (float64, error) {
	options, err := rueidis.ParseURL(s.RedisURL)
	if err != nil {
		return 0, err
	}
	client, err := rueidis.NewClient(options)
	if err != nil {
		return 0, err
	}
	defer client.Close()
	info, err := client.Do(ctx, client.B().Info().Section("memory").Build()).ToString()
	if err != nil {
		return 0, err
	}
	fields := strings.Fields(strings.ReplaceAll(info, ":", " "))
	return strconv.ParseFloat(fields[slices.Index(fields, "used_memory")+1], 64)
}
