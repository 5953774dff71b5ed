package e2e

import (
	"strings"
	"testing"
	"time"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

// erasedHolders is a workspace whose links change hands.
type erasedHolders struct{ planting }

func (p *erasedHolders) get(path string) string {
	p.Helper()
	got := st.Do(p, p.Client, "GET", path, nil)
	wantStatus(p.T, got, 200)
	return got.Body
}

func (p *erasedHolders) wantUnmarked(path string) {
	p.Helper()
	if body := p.get(path); strings.Contains(body, marked) {
		p.Errorf("%s still names the person: %s", path, body)
	}
}

// shed ends a campaign that erases its people at once, and waits for that.
func (p *erasedHolders) shed(campaign string) {
	p.Helper()
	p.call("PATCH", "/v1/campaigns/"+campaign, st.Object{"ends_at": time.Now().AddDate(0, 0, -1), "erase_after_days": 0})
	st.Eventually(p, "the campaign has shed them", func() bool {
		return strings.Contains(p.get("/v1/erasures"), `"state":"done","campaign":"`+campaign+`"`)
	})
}

func (p *erasedHolders) rewrite(from string) {
	p.Helper()
	p.call("POST", "/v1/rewrites", st.Object{"from": from, "to": "https://shop.example/moved"})
	st.Eventually(p, "the rewrite has ended", func() bool { return strings.Contains(p.get("/v1/rewrites"), `"state":"done"`) })
}

const leadOfHolder = `"id": "order", "type": "lead", "campaign": "spring", "external_id": %q, "customer_id": %q`

// erase waits for the workspace's only erasure.
func (p *erasedHolders) erase(field, id string) {
	p.Helper()
	p.call("POST", "/v1/erasures", st.Object{field: []string{id}})
	st.Eventually(p, "the erasure is done", func() bool { return strings.Contains(p.get("/v1/erasures"), `"state":"done"`) })
}

func TestErasureFollowsWhoHeldALink(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	for name, check := range map[string]func(*erasedHolders){
		"erasing a customer spares the next holder of their link": func(p *erasedHolders) {
			passedOn := p.link(st.Object{"campaign": "spring", "external_id": "ann"})
			evesOwn := p.link(st.Object{"campaign": "autumn", "external_id": "eve"})
			p.report(201, passedOn, leadOfHolder, "ann", "anns-account")
			p.call("PATCH", "/v1/links/"+passedOn, st.Object{"external_id": "eve"})
			p.erase("customer_ids", "anns-account")
			wantListed(p.T, p.Client, "external_id=eve", evesOwn, passedOn)
		},
		"erasing a customer reaches the recipient of a deleted link": func(p *erasedHolders) {
			code := p.link(p.personal("ann"))
			p.report(201, code, leadOfHolder, marked+"ann", "anns-account")
			p.call("DELETE", "/v1/links/"+code, nil)
			p.erase("customer_ids", "anns-account")
			wantStatus(p.T, st.Visit(p.T, p.s.Edges[0], "/"+code), 410)
		},
		"erasing a customer reaches a recipient reported beside a click ID": func(p *erasedHolders) {
			code := p.link(p.personal("ann"))
			p.report(201, code, leadOfHolder+`, "click_id": %q`, marked+"ann", "anns-account", p.click(code))
			p.erase("customer_ids", "anns-account")
			wantStatus(p.T, st.Visit(p.T, p.s.Edges[0], "/"+code), 410)
		},
		"erasure clears conversions on a link that was passed on": func(p *erasedHolders) {
			code := p.link(st.Object{"campaign": "spring", "external_id": "ann"})
			p.report(201, code, leadOfHolder, "ann", marked)
			p.call("PATCH", "/v1/links/"+code, st.Object{"external_id": "eve"})
			p.erase("external_ids", "ann")
			p.wantUnmarked("/v1/conversions")
		},
		"erasing an earlier holder spares the last holder of a deleted link": func(p *erasedHolders) {
			code := p.link(st.Object{"campaign": "spring", "external_id": "ann"})
			p.call("PATCH", "/v1/links/"+code, st.Object{"external_id": "eve", "fallback_url": "https://shop.example/eve"})
			p.report(201, code, leadOfHolder, "eve", "eves-account")
			p.call("DELETE", "/v1/links/"+code, nil)
			p.erase("external_ids", "ann")
			wantWords(p.T, p.get("/v1/conversions"), "eves-account")
			wantRedirect(p.T, st.Visit(p.T, p.s.Edges[0], "/"+code), "https://shop.example/eve")
		},
		"a link that was passed on in two edits loses its history": func(p *erasedHolders) {
			code := p.link(p.personal("ann"))
			p.call("PATCH", "/v1/links/"+code, st.Object{"external_id": "eve"})
			p.call("PATCH", "/v1/links/"+code, st.Object{"url": "https://shop.example/eve", "title": nil, "fallback_url": nil})
			p.erase("external_ids", marked+"ann")
			p.wantUnmarked("/v1/links/" + code + "/history")
		},
		"a campaign does not shed the people of a removed namesake": func(p *erasedHolders) {
			code := p.link(st.Object{"campaign": "spring", "external_id": "ann", "fallback_url": "https://shop.example/over"})
			p.report(201, code, leadOfHolder, "ann", "anns-account")
			p.call("DELETE", "/v1/links/"+code, nil)
			p.call("DELETE", "/v1/campaigns/spring", nil)
			p.link(st.Object{"campaign": "spring", "external_id": "bob"})
			p.shed("spring")
			wantWords(p.T, p.get("/v1/conversions"), "anns-account")
			wantRedirect(p.T, st.Visit(p.T, p.s.Edges[0], "/"+code), "https://shop.example/over")
		},
		"a campaign sheds its people from jobs and the audit log": func(p *erasedHolders) {
			p.link(p.personal("ann"))
			p.rewrite("https://shop.example/u/" + marked + "ann")
			p.shed("spring")
			p.wantUnmarked("/v1/rewrites")
			p.wantUnmarked("/v1/audit")
		},
		"erasure clears what came by a click or a customer before the link was passed on": func(p *erasedHolders) {
			code := p.link(st.Object{"campaign": "spring", "external_id": "ann"})
			p.report(201, code, `"id": "%s1", "type": "lead", "click_id": %q, "customer_id": "%[1]s"`, marked, p.click(code))
			p.call("PATCH", "/v1/links/"+code, st.Object{"external_id": "eve"})
			p.report(201, code, `"id": "%s2", "type": "lead", "customer_id": "%[1]s"`, marked)
			p.report(201, code, leadOfHolder, "eve", "eves-account")
			p.erase("external_ids", "ann")
			p.wantUnmarked("/v1/conversions")
			wantWords(p.T, p.get("/v1/conversions"), "eves-account")
		},
		"a campaign sheds the people of its deleted links from jobs": func(p *erasedHolders) {
			code := p.link(p.personal("ann"))
			p.rewrite("https://shop.example/u/" + marked + "ann")
			p.call("DELETE", "/v1/links/"+code, nil)
			p.shed("spring")
			p.wantUnmarked("/v1/rewrites")
			wantStatus(p.T, st.Visit(p.T, p.s.Edges[0], "/"+code), 410)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(&erasedHolders{planting{shop: shop{desk: desk{t, s, t.TempDir()}, tenant: newTenant(t, s)}}})
		})
	}
}
