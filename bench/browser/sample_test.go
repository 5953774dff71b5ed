package browser

import (
	"math"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/wire"
)

// sampleLinks are a small shop's, the most clicked first.
var sampleLinks = []st.Object{
	{"code": "spring", "title": "Spring sale", "url": "https://shop.example.com/spring-sale?utm_source=newsletter", "campaign": "Spring sale", "tags": []string{"email"},
		"rules": []st.Object{
			{"name": "German shop", "country": []string{"DE", "AT"}, "url": "https://shop.example.com/de/fruehling"},
			{"name": "Headline", "split": []st.Object{{"url": "https://shop.example.com/spring-a"}, {"url": "https://shop.example.com/spring-b"}}},
		}},
	{"code": "app", "title": "Get the app", "url": "https://apps.example.com/download", "tags": []string{"print", "packaging"}},
	{"code": "guide", "title": "The brewing guide", "url": "https://blog.example.com/guides/how-to-brew-better-coffee-at-home", "tags": []string{"social"}},
	{"code": "podcast", "title": "Episode 42: roasting", "url": "https://listen.example.org/episodes/42", "campaign": "Podcast"},
	{"code": "careers", "title": "Open roles", "url": "https://jobs.example.com/"},
	{"code": "webinar", "title": "Autumn webinar", "url": "https://events.example.net/webinar", "expires_at": "2020-01-01T00:00:00Z"},
	{"code": "press", "title": "Press kit", "url": "https://files.example.com/press-kit.zip", "password": "for the press"},
	{"code": "menu", "url": "https://cafe.example.com/menu?" + strings.Repeat("long-parameter=value&", 20), "disabled": true},
}

// addSample fills the default workspace, with two months of clicks that it sends as an edge would.
func addSample(t *testing.T, s *stack.Stack) {
	call := func(method, path string, body st.Object) { st.Call[st.Object](t, s.API, method, path, body) }
	call("POST", "/v1/domains", st.Object{"name": "go.example.com", "root_url": "https://example.com"})
	for i := range sampleLinks {
		fields := st.Object{"domain": "go.example.com", "created_at": time.Now().AddDate(0, 0, -62-3*i)}
		for name, value := range sampleLinks[i] {
			fields[name] = value
		}
		st.Create(t, s.API, fields)
	}
	call("PATCH", "/v1/links/spring?domain=go.example.com", st.Object{"title": "Spring sale: 20% off", "tags": []string{"email", "sale"}})
	call("POST", "/v1/campaigns/Podcast/jobs", st.Object{"action": "enable"})
	call("POST", "/v1/keys", st.Object{"name": "Shop backend"})
	call("POST", "/v1/workspaces", st.Object{"name": "Wholesale"})
	call("POST", "/v1/reviews", st.Object{"domain": "go.example.com", "code": "menu", "action": "block", "reason": "the page asks for card numbers"})

	random := rand.New(rand.NewPCG(1, 2))
	skewed := func(n int) int { return min(n-1, int(random.ExpFloat64()*float64(n)/4)) }
	pick := func(values ...string) []byte { return []byte(values[skewed(len(values))]) }
	var chunk wire.ClickChunk
	for age := 60 * 24; age > 0; age-- {
		at := time.Now().UTC().Add(-time.Duration(age) * time.Hour)
		daytime, weekday := 1.15+math.Cos(float64(at.Hour()-13)*math.Pi/12), map[bool]float64{true: 0.65, false: 1}[at.Weekday()%6 == 0]
		for range int((15 - float64(age)/170) * daytime * weekday * (0.5 + random.Float64())) {
			click := wire.Click{
				UnixMilli: at.UnixMilli(), Domain: 2, Code: []byte(sampleLinks[skewed(len(sampleLinks)-1)]["code"].(string)),
				Addr:      netip.AddrFrom4([4]byte{198, 18, byte(random.IntN(60)), byte(random.IntN(256))}),
				UserAgent: pick(stack.Browser, person, "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:140.0) Gecko/20100101 Firefox/140.0", "Slackbot-LinkExpanding 1.0"),
				Referrer:  pick("", "https://mail.example.com/", "https://search.example.org/", "https://social.example.net/", "https://news.example.com/", "https://forum.example.org/", "https://video.example.net/"),
				Country:   pick("US", "DE", "GB", "FR", "NL", "BR", "JP", "IN", "CA"), Language: pick("en-US", "de", "en-GB", "fr"), Source: pick("", "newsletter", "poster"),
			}
			if string(click.Code) == "spring" {
				click.Rule = []byte([]string{"Headline: A", "Headline: B", "German shop"}[random.IntN(5)/2])
			}
			chunk.Add(&click)
		}
	}
	batch := wire.Batch{ID: wire.BatchID{Stream: 1}, UnixMilli: time.Now().UnixMilli()}
	batch.Add(&chunk)
	want(t, st.Do(t, stack.Client{URL: s.Controls[0].Ops, Key: s.EdgeToken}, "POST", wire.PathClicks, string(batch.Append(nil))), http.StatusNoContent, "")
}
