package erased

import "testing"

var finder = Finder{
	ExternalIDs: SetOf([]string{"ann", "+12025550100", "a b@example.com"}), CustomerIDs: SetOf([]string{"c7"}),
	Links: SetOf([]string{"go.example/x"}), Conversions: SetOf([]string{"r1"}),
}

func TestAnIDIsFoundWholeAndOnlySo(t *testing.T) {
	for text, want := range map[string]bool{
		"ann": true, "https://shop.example/u/ann?x=1": true, `{"external_id":"c7"}`: true, "a b@example.com": true,
		"12025550100": true, "'+12025550100": true, "https://shop.example/?m=a%20b%40example.com": true,
		"": false, "anna": false, "https://shop.example/channel": false, "c77": false,
	} {
		if got := finder.Names(text); got != want {
			t.Errorf("Names(%q) = %v", text, got)
		}
	}
}

func TestAnIDThatHasSeparatorsIsFound(t *testing.T) {
	ids := SetOf([]string{"crm:42", "gid://shop/Customer/7", "YW5u=="})
	listed := Finder{ExternalIDs: ids}
	for text, want := range map[string]bool{
		"https://shop.example/u/crm:42": true, "https://shop.example/?u=crm%3A42&x=1": true, `{"id":"crm:42"}`: true,
		"https://shop.example/?u=gid://shop/Customer/7#top": true, "https://shop.example/?u=YW5u==&x=1": true,
		"https://shop.example/crm:421": false, "https://shop.example/crm/42": false, "xcrm:42": false, "YW5u=": false,
	} {
		if listed.Names(text) != want || Names(text, func(id string) bool { return ids[id] }) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

func TestRedactingLeavesOtherPeopleAndTheCounts(t *testing.T) {
	for event, want := range map[string]string{
		`{"data":{"domain":"go.example","code":"x","url":"u","rules":[{"url":"r"}],"clicks":3}}`: `{"data":{"clicks":3,"code":"x","domain":"go.example","rules":[],"url":""}}`,
		`{"clicks":[{"id":"r1","external_id":"ann"},{"id":"r1","external_id":"bob"}]}`:           `{"clicks":[{"external_id":"","id":"r1"},{"id":"r1","external_id":"bob"}]}`,
		`{"attributed_by":"refund_of","id":"r1","refund_of":"s1","amount":9007199254740993}`:     `{"amount":9007199254740993,"attributed_by":"refund_of","id":"","refund_of":""}`,
		`{"attributed_by":"click_id","id":"s2","customer_id":"c8"}`:                              ``,
		`{"domain":"go.example","code":"x","url":"","external_id":""}`:                           ``,
	} {
		if got := string(finder.Redact([]byte(event))); got != want {
			t.Errorf("%s became %s, want %s", event, got, want)
		}
	}
}
