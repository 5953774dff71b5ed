package e2e

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/wire"
)

func openShop(t *testing.T) shop {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	return shop{desk: desk{t, s, t.TempDir()}, tenant: newTenant(t, s)}
}

// recipientSince makes the link of "ann" in the campaign "spring".
func (s shop) recipientSince(made any) string {
	return s.link(st.Object{"campaign": "spring", "external_id": "ann", "created_at": made})
}

func (s shop) importOrders(content string, flags ...string) {
	s.Helper()
	s.write("orders.csv", content)
	s.pipit(0, "", append([]string{"conversions", "import", "orders.csv", "--campaign", "spring"}, flags...)...)
}

func TestARefundWithARowOfItsOwnIsImportedOnce(t *testing.T) {
	s := openShop(t)
	s.recipientSince("2024-03-01T00:00:00Z")
	s.importOrders(`id,date,external_id,amount,refunded,refund_of
1,2024-03-02,ann,100.00 EUR,30.00 EUR,
r1,2024-03-05,,30.00 EUR,,1
`)
	s.wantEarned("", "1 [{EUR 7000}]")
}

func TestTheRefundOfAnOrderCancelledSinceItsImportIsImported(t *testing.T) {
	s := openShop(t)
	s.recipientSince("2024-03-01T00:00:00Z")
	const order = "id,date,external_id,amount,refunded,status\n1,2024-03-02,ann,100.00 EUR,"
	s.importOrders(order + ",processing\n")
	s.importOrders(order + "100.00 EUR,cancelled\n")
	s.wantEarned("", "1 [{EUR 0}]")
}

func TestAnImportCreditsByCustomerWhereTheRecipientIsUnknown(t *testing.T) {
	s := openShop(t)
	s.recipientSince("2024-03-01T00:00:00Z")
	s.importOrders(`id,date,external_id,customer_id,amount
2,2024-03-09,ann-at-work,c1,20.00 EUR
1,2024-03-02,ann,c1,10.00 EUR
`)
	s.wantEarned("", "2 [{EUR 3000}]")
}

func TestAMinusAfterASymbolsFullStopIsKept(t *testing.T) {
	s := openShop(t)
	s.recipientSince("2024-03-01T00:00:00Z")
	s.write("orders.csv", "id,date,external_id,amount\n1,2024-03-02,ann,Fr.-50.00\n")
	s.pipit(1, "is negative", "conversions", "import", "orders.csv", "--campaign", "spring")
}

func TestAMovedLinksSalesAreNotInItsNewCampaignsFunnel(t *testing.T) {
	s := openShop(t)
	code := s.recipientSince(time.Now())
	s.report(201, "", `"id": "1", "type": "sale", "amount": 1000, "currency": "EUR", "click_id": %q`, s.click(code))
	awaitClicks(t, s.Client, "/v1/links/"+code, 1, 0)
	st.Call[st.Object](t, s.Client, "PATCH", "/v1/links/"+code, `{"campaign": "autumn"}`)
	report := st.Call[struct {
		earned
		Funnel funnel
	}](t, s.Client, "GET", "/v1/campaigns/autumn/report", nil)
	listed := st.Call[listOf[earned]](t, s.Client, "GET", "/v1/campaigns/autumn/recipients", nil).Items
	if report.Funnel.Converted != 0 || listed[0].Conversions != 0 {
		t.Errorf("the campaign earned %v, yet %d clicked and %d converted, and its recipients earned %v",
			report.earned, report.Funnel.Clicked, report.Funnel.Converted, listed)
	}
}

func TestACustomersSaleHasTheLabelsThatItsLinkHasNow(t *testing.T) {
	s := openShop(t)
	code := s.link(st.Object{"campaign": "spring", "tags": []string{"old"}})
	id := s.click(code)
	s.report(201, "", `"id": "1", "type": "lead", "customer_id": "c", "click_id": %q`, id)
	st.Call[st.Object](t, s.Client, "PATCH", "/v1/links/"+code, `{"campaign": "autumn", "tags": ["new"]}`)
	const now = `"campaign":"autumn","tags":["new"]`
	s.report(201, now, `"id": "2", "type": "sale", "amount": 1, "currency": "EUR", "click_id": %q`, id)
	s.report(201, now, `"id": "3", "type": "sale", "amount": 1, "currency": "EUR", "customer_id": "c"`)
}

func TestACustomerGoesWithTheLinkOfTheirLatestConversion(t *testing.T) {
	s := openShop(t)
	spring := s.recipientSince("2024-03-01T00:00:00Z")
	s.link(st.Object{"campaign": "easter", "external_id": "ann", "created_at": "2024-03-02T00:00:00Z"})
	const lead = `"id": %q, "type": "lead", "customer_id": "c", "at": "2024-03-%sT00:00:00Z"`
	s.report(201, "", lead+`, "external_id": "ann", "campaign": "easter"`, "1", "03")
	s.report(201, "", lead+`, "external_id": "ann", "campaign": "spring"`, "2", "10")
	s.report(201, spring, lead, "3", "20")
}

func TestAScannersVisitDoesNotOpenTheWindowAgain(t *testing.T) {
	s := openShop(t)
	code := s.recipientSince(time.Now().AddDate(0, 0, -200))
	var clicks wire.ClickChunk
	clicks.Add(&wire.Click{
		UnixMilli: time.Now().UnixMilli(), Domain: 1, Code: []byte(code),
		Addr: netip.MustParseAddr("10.0.0.1"), UserAgent: []byte(stack.Browser), Flags: wire.ClickNoMetadata,
	})
	batch := wire.Batch{ID: wire.BatchID{Stream: int64(s.ID)}, UnixMilli: time.Now().UnixMilli()}
	batch.Add(&clicks)
	control := stack.Client{URL: s.s.Controls[0].Ops, Key: s.s.EdgeToken}
	st.Call[struct{}](t, control, "POST", wire.PathClicks, string(batch.Append(nil)))
	st.Eventually(t, "the visit is counted as a scanner's", func() bool {
		return st.Call[funnel](t, s.Client, "GET", "/v1/campaigns/spring/funnel", nil).OnlySuspected == 1
	})
	s.report(422, "past the window", `"id": "1", "type": "lead", "campaign": "spring", "external_id": "ann"`)
}

// In Santiago, 8 September 2024 began at 01:00.
func TestADateWithoutAMidnightBeginsOnThatDate(t *testing.T) {
	s := openShop(t)
	s.recipientSince("2024-09-01T00:00:00Z")
	s.report(201, "", `"id": "1", "type": "lead", "campaign": "spring", "external_id": "ann", "at": %q`,
		"2024-09-07T23:30:00-04:00")
	s.wantEarned("tz=America/Santiago&from=2024-09-07&to=2024-09-07", "1 []")
	s.wantEarned("tz=America/Santiago&from=2024-09-08&to=2024-09-08", "0 []")
}

func TestAnOrderOfADateWithoutAMidnightIsOfThatWholeDay(t *testing.T) {
	s := openShop(t)
	s.recipientSince("2024-09-08T09:00:00-03:00")
	s.importOrders("id,date,external_id,amount\n1,2024-09-08,ann,10.00 EUR\n", "--timezone", "America/Santiago")
	s.wantEarned("", "1 [{EUR 1000}]")
}

// splitsOf returns the number of a scope's A/B tests.
func (s shop) splitsOf(scope string) int {
	return len(st.Call[listOf[st.Object]](s, s.Client, "GET", "/v1/stats/splits?"+scope, nil).Items)
}

func TestACampaignHasTheTestsOfItsLinksWhateverTheirNames(t *testing.T) {
	s := openShop(t)
	tested := s.link(st.Object{"campaign": "tested", "rules": []st.Object{{"name": "page", "split": []st.Object{
		{"name": "A: red", "url": "https://shop.example/a"}, {"name": "B: blue", "url": "https://shop.example/b"},
	}}}})
	routed := s.link(st.Object{"campaign": "routed", "rules": []st.Object{
		{"name": "shop: DE", "query": st.Object{"c": "de"}, "url": "https://shop.example/de"},
		{"name": "shop: FR", "query": st.Object{"c": "fr"}, "url": "https://shop.example/fr"},
	}})
	const visits = 40
	for i := range visits {
		st.Visit(t, s.s.Edges[0], "/"+tested, "User-Agent", fmt.Sprint(stack.Browser, i))
	}
	s.click(routed + "?c=de")
	s.click(routed + "?c=fr")
	awaitClicks(t, s.Client, "/v1/links/"+tested, visits, 0)
	awaitClicks(t, s.Client, "/v1/links/"+routed, 2, 0)
	for campaign, code := range map[string]string{"tested": tested, "routed": routed} {
		if got, want := s.splitsOf("campaign="+campaign), s.splitsOf("code="+code); got != want {
			t.Errorf("the campaign %q has %d tests, and its only link has %d", campaign, got, want)
		}
	}
}

func TestDownloadsSpellAPhoneNumberAlike(t *testing.T) {
	s := openShop(t)
	code := s.link(st.Object{"campaign": "spring", "external_id": buyer})
	s.report(201, "", `"id": "1", "type": "lead", "click_id": %q`, s.click(code))
	awaitClicks(t, s.Client, "/v1/links/"+code, 1, 0)
	for _, path := range []string{springRecipients, "/v1/conversions", "/v1/clicks"} {
		if got := st.Do(t, s.Client, "GET", path+"?format=csv", nil).Body; strings.Contains(got, "'"+buyer) {
			t.Errorf("%s has %s", path, got)
		}
	}
}
