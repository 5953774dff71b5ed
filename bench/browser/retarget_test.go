package browser

import (
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestARetargetIsShownBeforeItIsMade(t *testing.T) {
	t.Parallel()
	axe, s := readAxe(t), st.Start(t, stack.Options{})
	for _, id := range []string{"1001", "1002"} {
		address := "https://shop.example.com/offer/" + id
		st.Create(t, s.API, st.Object{
			"code": "c" + id, "url": address, "external_id": id, "campaign": "spring", "fallback_url": address,
		})
	}
	b := openTab(t, s.API.URL)
	b.open(invite(t, s.API, st.Object{}))
	b.signIn()
	b.open("/campaigns/view?name=spring")
	b.fill("url", "https://shop.example.com/sale")
	b.follow("#preview")
	b.awaitText("main", "the ID in the path would be lost")
	b.want("String(document.querySelector('#start'))", "null")

	b.follow("#edit")
	b.want("document.querySelector('[name=url]').value", "https://shop.example.com/sale")
	b.fill("url", "https://shop.example.com/sale/{id}")
	b.follow("#preview")
	b.awaitText("#outcome", "2 of 2 links would change")
	b.awaitText("ins", "https://shop.example.com/sale/1001")
	b.inspect("retarget", axe)
	want(t, st.Do(t, s.API, "GET", "/v1/links/c1001", nil), 200, `"version":1`)
	b.follow("#start")
	b.awaitText("#jobs", "still leads to the old page")
	b.awaitText("#jobs .badge", "one")
	b.inspect("retargeted", axe)
	want(t, st.Do(t, s.API, "GET", "/v1/links/c1001", nil), 200, "/sale/1001")

	b.upload("twice.csv", "id,URL\n7,https://example.com/\n7,https://example.com/\n")
	b.follow("#start")
	b.awaitText("#outcome", "1 of them not as asked")
	b.inspect("shared-link", axe)
}
