package e2e

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/wire"
)

func TestEarningsGoWhereTheyBelong(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	for name, test := range map[string]func(shop){
		"an import takes each refund once, and rows in any order": importSettlesRefundsLast,
		"a moved link earns for the campaign that it is in":       movedLinkEarnsForItsCampaign,
		"a scanner's visit does not open the window again":        scannerLeavesTheWindowShut,
		"a date without a midnight begins on that date":           earningsOfADateWithoutMidnight,
	} {
		t.Run(name, func(t *testing.T) {
			test(shop{desk: desk{t, s, t.TempDir()}, tenant: newTenant(t, s)})
		})
	}
}

// linkOfAnnSince makes the link of "ann" in the campaign "spring".
func (s shop) linkOfAnnSince(made string) string {
	return s.link(st.Object{"campaign": "spring", "external_id": "ann", "created_at": made})
}

func importSettlesRefundsLast(s shop) {
	s.linkOfAnnSince("2024-03-01T00:00:00Z")
	const header = "id,date,external_id,customer_id,amount,refunded,refund_of,status\n"
	tryAndImport := func(rows, summary string) {
		s.Helper()
		s.write("orders.csv", header+rows)
		arguments := []string{"conversions", "import", "orders.csv", "--campaign", "spring", "--currency", "EUR"}
		s.pipit(0, "Would record "+summary, append(arguments, "--dry-run")...)
		s.pipit(0, "Recorded "+summary, arguments...)
	}
	tryAndImport(`r1,2024-03-10,,,30,,1,
3,2024-03-09,ann,,200,,,processing
2,2024-03-09,ann-at-work,c1,20,5,,
1,2024-03-02,ann,c1,100,30,,
`, "3 conversions and 2 refunds, with a revenue of 285.00 EUR; 0 there already, 0 unpaid")
	tryAndImport(`r3,2024-03-12,,,50,,3,
4,2024-03-11,ann,,400,400,,cancelled
4,2024-03-11,ann,,400,400,,cancelled
r1,2024-03-10,,,30,,1,
3,2024-03-09,ann,,200,200,,cancelled
1,2024-03-02,ann,c1,100,40,,
`, "0 conversions and 3 refunds, with a revenue of -210.00 EUR; 3 there already, 2 unpaid")
	s.wantEarned("", "3 [{EUR 7500}]")
}

func movedLinkEarnsForItsCampaign(s shop) {
	code := s.link(st.Object{"campaign": "spring", "external_id": "ann", "tags": []string{"old"}})
	const sale = `"id": %q, "type": "sale", "amount": %d, "currency": "EUR", "customer_id": "c"`
	s.report(201, "", sale+`, "click_id": %q`, "1", 1000, s.click(code))
	st.Call[st.Object](s, s.Client, "PATCH", "/v1/links/"+code, `{"campaign": "autumn", "tags": ["new"]}`)
	wantInAutumn := func(want string) {
		s.Helper()
		counted := st.Call[funnel](s, s.Client, "GET", "/v1/campaigns/autumn/funnel", nil)
		listed := st.Call[listOf[earned]](s, s.Client, "GET", "/v1/campaigns/autumn/recipients", nil)
		if got := fmt.Sprint(counted.Converted, listed.Items); got != want {
			s.Errorf("those who converted and their earnings are %s, want %s", got, want)
		}
	}
	wantInAutumn("0 [{0 []}]")
	s.report(201, `"campaign":"autumn","tags":["new"]`, sale, "2", 7)
	wantInAutumn("1 [{1 [{EUR 7}]}]")
}

func scannerLeavesTheWindowShut(s shop) {
	code := s.linkOfAnnSince("2024-03-01T00:00:00Z")
	var clicks wire.ClickChunk
	clicks.Add(&wire.Click{
		UnixMilli: time.Now().UnixMilli(), Domain: 1, Code: []byte(code),
		Addr: netip.MustParseAddr("10.0.0.1"), UserAgent: []byte(stack.Browser), Flags: wire.ClickNoMetadata,
	})
	batch := wire.Batch{ID: wire.BatchID{Stream: int64(s.ID)}, UnixMilli: time.Now().UnixMilli()}
	batch.Add(&clicks)
	control := stack.Client{URL: s.s.Controls[0].Ops, Key: s.s.EdgeToken}
	st.Call[struct{}](s, control, "POST", wire.PathClicks, string(batch.Append(nil)))
	st.Eventually(s, "the visit is counted as a scanner's", func() bool {
		return st.Call[funnel](s, s.Client, "GET", "/v1/campaigns/spring/funnel", nil).OnlySuspected == 1
	})
	s.report(422, "past the window", `"id": "1", "type": "lead", "campaign": "spring", "external_id": "ann"`)
}

// In Santiago, 8 September 2024 began at 01:00.
func earningsOfADateWithoutMidnight(s shop) {
	s.linkOfAnnSince("2024-09-01T00:00:00Z")
	s.report(201, "", `"id": "1", "type": "lead", "campaign": "spring", "external_id": "ann", "at": %q`,
		"2024-09-07T23:30:00-04:00")
	s.wantEarned("tz=America/Santiago&from=2024-09-07&to=2024-09-07", "1 []")
	s.wantEarned("tz=America/Santiago&from=2024-09-08&to=2024-09-08", "0 []")
}
