package e2e

import (
	"strings"
	"testing"
	"time"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func openPlanting(t *testing.T) *planting {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	return &planting{shop: shop{desk: desk{t, s, t.TempDir()}, tenant: newTenant(t, s)}}
}

func (p *planting) get(path string) string {
	p.Helper()
	got := st.Do(p, p.Client, "GET", path, nil)
	wantStatus(p.T, got, 200)
	return got.Body
}

func (p *planting) wantUnmarked(path string) {
	p.Helper()
	if body := p.get(path); strings.Contains(body, marked) {
		p.Errorf("%s still names the person: %s", path, body)
	}
}

// shed ends a campaign that erases its people at once, and waits for that.
func (p *planting) shed(campaign string) {
	p.Helper()
	p.call("PATCH", "/v1/campaigns/"+campaign, st.Object{"ends_at": time.Now().AddDate(0, 0, -1), "erase_after_days": 0})
	st.Eventually(p, "the campaign has shed them", func() bool {
		return strings.Contains(p.get("/v1/erasures"), `"state":"done","campaign":"`+campaign+`"`)
	})
}

func (p *planting) rewrite(from string) {
	p.Helper()
	p.call("POST", "/v1/rewrites", st.Object{"from": from, "to": "https://shop.example/moved"})
	st.Eventually(p, "the rewrite has ended", func() bool { return strings.Contains(p.get("/v1/rewrites"), `"state":"done"`) })
}

const leadOfRecipient = `"id": "order", "type": "lead", "campaign": "spring", "external_id": %q, "customer_id": %q`

func TestErasingACustomerSparesTheNextHolderOfTheirLink(t *testing.T) {
	p := openPlanting(t)
	passedOn := p.link(st.Object{"campaign": "spring", "external_id": "ann"})
	evesOwn := p.link(st.Object{"campaign": "autumn", "external_id": "eve"})
	p.report(201, passedOn, leadOfRecipient, "ann", "anns-account")
	p.call("PATCH", "/v1/links/"+passedOn, st.Object{"external_id": "eve"})
	p.pipit(0, "done", "erase", "--customer-id", "anns-account")
	wantListed(t, p.Client, "external_id=eve", evesOwn, passedOn)
}

func TestErasingACustomerReachesTheRecipientOfADeletedLink(t *testing.T) {
	p := openPlanting(t)
	code := p.link(p.personal("ann"))
	p.report(201, code, leadOfRecipient, marked+"ann", "anns-account")
	p.call("DELETE", "/v1/links/"+code, nil)
	p.pipit(0, "done", "erase", "--customer-id", "anns-account")
	wantStatus(t, st.Visit(t, p.s.Edges[0], "/"+code), 410)
}

func TestErasingACustomerReachesARecipientReportedBesideAClickID(t *testing.T) {
	p := openPlanting(t)
	code := p.link(p.personal("ann"))
	p.report(201, code, leadOfRecipient+`, "click_id": %q`, marked+"ann", "anns-account", p.click(code))
	p.pipit(0, "done", "erase", "--customer-id", "anns-account")
	wantStatus(t, st.Visit(t, p.s.Edges[0], "/"+code), 410)
}

func TestErasureClearsConversionsOnALinkThatWasPassedOn(t *testing.T) {
	p := openPlanting(t)
	code := p.link(st.Object{"campaign": "spring", "external_id": "ann"})
	p.report(201, code, leadOfRecipient, "ann", marked)
	p.call("PATCH", "/v1/links/"+code, st.Object{"external_id": "eve"})
	p.pipit(0, "done", "erase", "--external-id", "ann")
	p.wantUnmarked("/v1/conversions")
}

func TestErasingAnEarlierHolderSparesTheLastHolderOfADeletedLink(t *testing.T) {
	p := openPlanting(t)
	code := p.link(st.Object{"campaign": "spring", "external_id": "ann"})
	p.call("PATCH", "/v1/links/"+code, st.Object{"external_id": "eve", "fallback_url": "https://shop.example/eve"})
	p.report(201, code, leadOfRecipient, "eve", "eves-account")
	p.call("DELETE", "/v1/links/"+code, nil)
	p.pipit(0, "done", "erase", "--external-id", "ann")
	wantWords(t, p.get("/v1/conversions"), "eves-account")
	wantRedirect(t, st.Visit(t, p.s.Edges[0], "/"+code), "https://shop.example/eve")
}

func TestALinkThatWasPassedOnInTwoEditsLosesItsHistory(t *testing.T) {
	p := openPlanting(t)
	code := p.link(p.personal("ann"))
	p.call("PATCH", "/v1/links/"+code, st.Object{"external_id": "eve"})
	p.call("PATCH", "/v1/links/"+code, st.Object{"url": "https://shop.example/eve", "title": nil, "fallback_url": nil})
	p.pipit(0, "done", "erase", "--external-id", marked+"ann")
	p.wantUnmarked("/v1/links/" + code + "/history")
}

func TestACampaignDoesNotShedThePeopleOfARemovedNamesake(t *testing.T) {
	p := openPlanting(t)
	code := p.link(st.Object{"campaign": "spring", "external_id": "ann", "fallback_url": "https://shop.example/over"})
	p.report(201, code, leadOfRecipient, "ann", "anns-account")
	p.call("DELETE", "/v1/links/"+code, nil)
	p.call("DELETE", "/v1/campaigns/spring", nil)
	p.link(st.Object{"campaign": "spring", "external_id": "bob"})
	p.shed("spring")
	wantWords(t, p.get("/v1/conversions"), "anns-account")
	wantRedirect(t, st.Visit(t, p.s.Edges[0], "/"+code), "https://shop.example/over")
}

func TestACampaignShedsItsPeopleFromJobsAndTheAuditLog(t *testing.T) {
	p := openPlanting(t)
	p.link(p.personal("ann"))
	p.rewrite("https://shop.example/u/" + marked + "ann")
	p.shed("spring")
	p.wantUnmarked("/v1/rewrites")
	p.wantUnmarked("/v1/audit")
}

func TestAnIDWithAColonIsErasedFromJobsAndTheAuditLog(t *testing.T) {
	p := openPlanting(t)
	p.link(p.personal(":42"))
	p.rewrite("https://shop.example/u/" + marked + ":42")
	p.pipit(0, "done", "erase", "--external-id", marked+":42")
	p.wantUnmarked("/v1/rewrites")
	p.wantUnmarked("/v1/audit")
}

// moved returns another installation that has imported the workspace's export.
func (p *planting) moved() desk {
	p.Helper()
	p.pipit(0, "", "export", "-o", "all.ndjson")
	next := desk{p.T, st.Start(p.T, stack.Options{}), p.dir}
	next.run(0, "", "import", "all.ndjson")
	return next
}

func TestADeletedLinkCanBeErasedAfterExportAndImport(t *testing.T) {
	p := openPlanting(t)
	code := p.link(p.personal("ann"))
	p.call("DELETE", "/v1/links/"+code, nil)
	next := p.moved()
	next.run(0, "done", "erase", "--external-id", marked+"ann")
	wantStatus(t, st.Visit(t, next.s.Edges[0], "/"+code), 410)
}

func TestABulkRowKeepsItsLinkAfterExportAndImport(t *testing.T) {
	p := openPlanting(t)
	row := []string{`{"url": "https://shop.example/u/ann", "external_id": "ann", "campaign": "spring"}`}
	code := sendRows(t, p.Client, "", row)[0].Code
	next := p.moved()
	sendRows(t, next.s.API, "", row)
	wantListed(t, next.s.API, "external_id=ann", code)
}
