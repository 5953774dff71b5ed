package browser

import (
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestAnAdminErasesRetagsAndLimitsAKey(t *testing.T) {
	t.Parallel()
	axe := readAxe(t)
	s := st.Start(t, stack.Options{Edges: -1})
	for _, id := range []string{"Doe, Ann", "bob"} {
		st.Create(t, s.API, st.Object{"url": "https://example.com/", "external_id": id, "campaign": "spring", "tags": []string{"<b>sms</b>", "draft"}})
	}
	st.Call[st.Object](t, s.API, "POST", "/v1/webhooks", st.Object{"url": "https://hooks.invalid/", "events": []string{"link.blocked"}, "paused": true})
	b := openTab(t, s.API.URL)
	b.open(invite(t, s.API, st.Object{}))
	b.signIn()

	b.open("/settings/erasure")
	b.follow("#find")
	b.awaitText("#r-external_ids", "is required")
	b.fill("external_ids", "Doe, Ann\nnobody\n")
	b.click("#find")
	b.awaitText("#question", "Nothing was found for: nobody")
	b.inspect("erase-question", axe)
	b.follow("#confirm")
	b.awaitText("#receipts", "Done")
	b.awaitText("#receipts", "1 link")
	b.inspect("erasure", axe)

	b.open("/links/tags")
	b.fill("tag", "<b>sms</b>")
	b.fill("name", "sms")
	b.inspect("tags", axe)
	b.follow("#rename")
	b.click(`button[value="draft"]`)
	b.awaitText("#question", "1 link")
	b.follow("#confirm")
	want(t, st.Do(t, s.API, "GET", "/v1/tags", nil), 200, `"items":[{"name":"sms","links":1}]`)

	b.open("/settings/keys")
	b.fill("name", "shop")
	b.click("#limits summary")
	b.fill("campaigns", "spring")
	b.click(`[value="record_conversions"]`)
	b.inspect("key-limits", axe)
	b.follow("main button.primary")
	b.awaitText(".items", "campaigns: spring; actions: record_conversions")

	b.open("/settings/webhooks/edit?id=1")
	b.inspect("webhook-rotation", axe)
	b.click("#rotate")
	b.awaitText("#question", "For 24 hours")
	b.follow("#confirm")
	b.awaitText("#secret", "whsec_")

	b.open("/campaigns/view?name=spring")
	b.fill("erase_after_days", "30")
	b.follow(`form[action^="/campaigns/end"] button`)
	b.awaitText("#r-erase_after_days", "needs the campaign to have an end")
	b.inspect("campaign-shedding", axe)
}

func TestOnlyAnAdminSetsWhenACampaignErases(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{Edges: -1})
	editor := stack.Client{URL: s.API.URL, Key: st.Call[struct{ Key string }](t, s.API, "POST", "/v1/keys", st.Object{"name": "e", "role": "editor"}).Key}
	draft := st.Object{"name": "spring", "ends_at": "2999-01-01T00:00:00Z", "erase_after_days": 0}
	want(t, st.Do(t, editor, "POST", "/v1/campaigns", draft), 403, "only an admin")
	st.Call[st.Object](t, s.API, "POST", "/v1/campaigns", draft)
	for _, days := range []any{30, nil} {
		want(t, st.Do(t, editor, "PATCH", "/v1/campaigns/spring", st.Object{"erase_after_days": days}), 403, "only an admin")
	}
	const past = "2001-01-01T00:00:00Z"
	want(t, st.Do(t, editor, "PATCH", "/v1/campaigns/spring", st.Object{"ends_at": past}), 403, "only an admin")
	want(t, st.Do(t, editor, "POST", "/v1/campaigns/spring/jobs", st.Object{"action": "extend", "ends_at": past}), 403, "only an admin")
	st.Call[st.Object](t, editor, "PATCH", "/v1/campaigns/spring", st.Object{"ends_at": "2998-01-01T00:00:00Z"})
	b := openTab(t, s.API.URL)
	b.open(invite(t, s.API, st.Object{"role": "editor"}))
	b.signIn()
	b.open("/campaigns/view?name=spring")
	b.awaitText(`form[action^="/campaigns/end"]`, "are erased: 0")
	b.follow(`form[action^="/campaigns/end"] button`)
	b.awaitText("body", "Saved.")
	b.inspect("campaign-shedding-editor", readAxe(t))
	want(t, st.Do(t, editor, "GET", "/v1/campaigns/spring", nil), 200, `"erase_after_days":0`)
}
