package browser

import (
	"fmt"
	"html"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/wire"
)

func TestWhatPeopleTypeMeansWhatTheyExpect(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	const to = "https://example.com/"
	for _, fields := range []st.Object{
		{"code": "upper", "tags": []string{"SMS", "Größe"}, "campaign": "Spring"},
		{"code": "both", "tags": []string{"sms", "SMS", "red, blue"}, "expires_at": "2020-01-01T00:00:30Z",
			"rules": []st.Object{{"country": []string{"UK"}, "time": st.Object{"hours": "09:00-17:00"}, "url": to}}},
		{"code": "gone"},
	} {
		fields["url"] = to
		st.Create(t, s.API, fields)
	}
	var chunk wire.ClickChunk
	for i := range 1212 {
		chunk.Add(&wire.Click{
			UnixMilli: time.Now().Add(-time.Minute).UnixMilli(), Domain: 1, Code: []byte([]string{"upper", "gone"}[i/1200]),
			Addr: netip.AddrFrom4([4]byte{198, 18, 0, 1}), UserAgent: []byte(person), Country: []byte("GB"),
			Source: []byte("default"), Referrer: fmt.Appendf(nil, "https://r%d.example/", i%60),
		})
	}
	batch := wire.Batch{ID: wire.BatchID{Stream: 1}, UnixMilli: time.Now().UnixMilli()}
	batch.Add(&chunk)
	edge := stack.Client{URL: s.Controls[0].Ops, Key: s.EdgeToken}
	want(t, st.Do(t, edge, "POST", wire.PathClicks, string(batch.Append(nil))), http.StatusNoContent, "")
	want(t, st.Do(t, s.API, "DELETE", "/v1/links/gone", nil), http.StatusNoContent, "")
	m := join(t, s.API, "editor@example.com", "editor")
	m.cookie += "; pipit_zone=Asia/Tokyo"
	stored := func(code string) stack.Answer { return st.Do(t, s.API, "GET", "/v1/links/"+code, nil) }

	t.Run("filters mind neither case nor spaces", func(t *testing.T) {
		for _, filter := range []string{"tag=sms+", "tag=GRÖßE", "campaign=+spring"} {
			query, _ := url.ParseQuery(filter)
			for _, path := range []string{"/links?", "/transfer/export?format=csv&", "/analytics/clicks.csv?"} {
				if filter != "tag=sms+" || !strings.HasPrefix(path, "/analytics") {
					want(t, m.get(path+query.Encode()), http.StatusOK, "upper")
				}
			}
		}
		want(t, m.get("/analytics?tag=SMS"), http.StatusOK, "counted apart")
		want(t, m.get("/analytics?country=uk&device=Desktop"), http.StatusOK, `id="total-clicks">1,212<`)
		want(t, m.get("/transfer/export?format=csv&tag=none"), http.StatusUnprocessableEntity, "nothing to export")
	})

	t.Run("a stored link keeps what the form would not make", func(t *testing.T) {
		page := m.get("/links/edit?code=both").Body
		shown := regexp.MustCompile(`name="shown" value="([^"]*)"`).FindStringSubmatch(page)
		if shown == nil {
			t.Fatal("the editor does not say what it shows")
		}
		form, err := url.ParseQuery(html.UnescapeString(shown[1]))
		st.Must(t, err)
		form.Set("shown", form.Encode())
		form.Set("tags", form.Get("tags")+", green")
		form.Set("rules[0].url", to+"uk")
		var pairs []string
		for name := range form {
			pairs = append(pairs, name, form.Get(name))
		}
		want(t, m.post("/links/edit?code=both", pairs...), http.StatusSeeOther, "")
		for _, kept := range []string{`["sms","SMS","red, blue","green"]`, `["GB"]`, `{"hours":"09:00-17:00"}`, "00:00:30Z"} {
			want(t, stored("both"), http.StatusOK, kept)
		}
		want(t, m.post("/links/many", "link", "localhost/both", "action", "untag", "value", "GREEN"), http.StatusSeeOther, "")
		want(t, stored("both"), http.StatusOK, `"red, blue"]`)
	})

	t.Run("times are the viewer's", func(t *testing.T) {
		want(t, m.post("/links/new", "url", to, "code", "hours", "rules[0].action", "block", "rules[0].time.hours", "09:00-17:00"),
			http.StatusSeeOther, "")
		want(t, stored("hours"), http.StatusOK, `"tz":"Asia/Tokyo"`)
		want(t, m.get("/analytics/clicks.csv"), http.StatusOK, "+09:00,localhost,upper")
	})

	t.Run("refusals are in the page's words", func(t *testing.T) {
		berlin := m
		berlin.cookie = strings.Replace(m.cookie, "Asia/Tokyo", "Europe/Berlin", 1)
		for message, pairs := range map[string][]string{
			"Europe/Berlin skips":    {"starts_at", "2090-03-26T02:30"},
			"This is in the past":    {"expires_at", "2020-01-01T10:00"},
			"would never apply":      {"rules[0].action", "block", "rules[0].time.until", "2020-01-01T10:00"},
			"after “Starts”":         {"starts_at", "2091-01-01T10:00", "expires_at", "2090-01-01T10:00"},
			"because Rule 1 has no ": {"rules[0].action", "block", "rules[1].action", "block"},
		} {
			want(t, berlin.post("/links/new", append(pairs, "url", to)...), http.StatusUnprocessableEntity, message)
		}
		want(t, m.post("/links/new", "url", to, "code", "upper"), http.StatusConflict, ">upper is taken")
	})

	t.Run("a rule says what a visit cannot tell", func(t *testing.T) {
		want(t, m.get("/links/new"), http.StatusOK, "Safari on an iPad")
		st.Eventually(t, "the edge has said that it knows no countries", func() bool {
			return strings.Contains(m.get("/links/edit?code=both").Body, "no country will match")
		})
	})

	t.Run("figures are exact, and add up", func(t *testing.T) {
		for _, text := range []string{"<strong>1,212</strong>", ">Other<", `"clip">default<`, "code=gone"} {
			want(t, m.get("/analytics"), http.StatusOK, text)
		}
		want(t, m.get("/analytics?domain=localhost&code=gone"), http.StatusOK, `id="total-clicks">12<`)
	})

	t.Run("an editor's import promises no link on a new domain", func(t *testing.T) {
		b := openTab(t, s.API.URL)
		b.open(invite(t, s.API, st.Object{"email": "admin@example.com", "role": "editor"}))
		b.fill("password", password)
		b.follow("button.primary")
		b.open("/transfer")
		b.upload("links.csv", "domain,code,url\nnew.example,a,"+to+"\n")
		b.awaitText("#start", "Import 0 links")
		b.follow("#start")
		b.awaitText("#outcome", "Nothing was imported")
		if *pictures == "" {
			return
		}
		b.inspect("import-refused", readAxe(t))
		for name, path := range map[string]string{
			"stored-rule": "/links/edit?code=both", "exact-bars": "/analytics", "deleted-link": "/analytics?code=gone",
		} {
			b.open(path)
			b.eval("document.querySelectorAll('.conditions details').forEach(d => d.open = true)")
			b.inspect(name, readAxe(t))
		}
	})
}
