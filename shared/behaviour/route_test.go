package behaviour

import (
	"errors"
	"net/netip"
	"testing"
	"time"
)

const (
	iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1"
	windows = "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:128.0) Gecko/20100101 Firefox/128.0"
	target  = "https://example.com/"
)

func compile(t *testing.T, rules ...Rule) *Router {
	t.Helper()
	router, err := Compile(rules)
	if err != nil {
		t.Fatal(err)
	}
	return router
}

func label(router *Router, v Visitor, seed uint64) string {
	if outcome := router.Route(&v, seed); outcome != nil {
		return string(outcome.Label)
	}
	return ""
}

func TestTheFirstRuleWhoseConditionsAllHoldDecides(t *testing.T) {
	router := compile(t,
		Rule{Name: "british phone", Country: []string{"uk"}, Device: []string{"Mobile"}, URL: target},
		Rule{Name: "ios", OS: []string{"ios"}, URL: target},
		Rule{Name: "portuguese", Language: []string{"pt"}, URL: target},
		Rule{Name: "query", Query: map[string]string{"a b": "c d", "any": "*"}, URL: target},
		Rule{Country: []string{"unknown"}, Block: true},
	)
	for _, c := range []struct{ country, agent, language, query, want string }{
		{"GB", iPhone, "", "", "british phone"},
		{"DE", iPhone, "pt", "", "ios"},
		{"GB", windows, "", "", ""},
		{"DE", windows, "PT-br,en;q=0.5", "", "portuguese"},
		{"DE", windows, "en,pt;q=0.5", "", ""},
		{"DE", windows, "ptx", "", ""},
		{"DE", windows, "", "any&a+b=c%20d", "query"},
		{"DE", windows, "", "any&a+b=c", ""},
		{"DE", windows, "", "a+b=c+d", ""},
		{"", windows, "", "", "rule 5"},
	} {
		v := Visitor{Country: []byte(c.country), UserAgent: []byte(c.agent), AcceptLanguage: []byte(c.language), Query: []byte(c.query)}
		if got := label(router, v, 0); got != c.want {
			t.Errorf("%q: got %q", c, got)
		}
	}
	if blocked := router.Route(&Visitor{}, 0); blocked.URL != "" || blocked.Rule != 4 || !router.NeedsCountry {
		t.Errorf("a block gave %+v; NeedsCountry is %v", blocked, router.NeedsCountry)
	}
}

func TestWindowsFollowTheClockOfTheirZone(t *testing.T) {
	at := func(text string) time.Time {
		moment, err := time.Parse("2006-01-02 15:04", text)
		if err != nil {
			t.Fatal(err)
		}
		return moment
	}
	for name, c := range map[string]struct {
		window  Window
		in, out []string
	}{
		"a span": {
			Window{From: new(at("2026-01-01 00:00")), Until: new(at("2026-02-01 00:00"))},
			[]string{"2026-01-01 00:00", "2026-01-31 23:59"}, []string{"2025-12-31 23:59", "2026-02-01 00:00"},
		},
		"summer time starts": {
			Window{Hours: "09:00-17:30", TZ: "Europe/Berlin"},
			[]string{"2026-03-28 16:29", "2026-03-29 07:00"}, []string{"2026-03-28 07:00", "2026-03-29 15:30"},
		},
		"Saturday night": {
			Window{Days: []string{"Sat"}, Hours: "22:00-02:00"},
			[]string{"2026-01-03 22:00", "2026-01-04 01:59"}, []string{"2026-01-03 01:00", "2026-01-04 02:00", "2026-01-04 23:00"},
		},
		"until midnight": {
			Window{Days: []string{"mon"}, Hours: "18:00-24:00"},
			[]string{"2026-01-05 23:59"}, []string{"2026-01-06 00:00"},
		},
	} {
		router := compile(t, Rule{Time: &c.window, URL: target})
		for want, moments := range map[string][]string{"rule 1": c.in, "": c.out} {
			for _, moment := range moments {
				if got := label(router, Visitor{Now: at(moment)}, 0); got != want {
					t.Errorf("%s, at %s UTC: got %q", name, moment, got)
				}
			}
		}
	}
}

func TestASplitFollowsItsWeightsAndKeepsEachVisitor(t *testing.T) {
	router := compile(t, Rule{Name: "test", Split: []Variant{{URL: target}, {Name: "new", URL: target, Weight: 3}}})
	const visitors = 8000
	counts, sameOnAnotherLink := map[string]int{}, 0
	for i := range visitors {
		address := [16]byte{0x20, 0x01, 0x0d, 0xb8, byte(i >> 8), byte(i)}
		visitor := Visitor{Addr: netip.AddrFrom16(address)}
		variant := label(router, visitor, 1)
		counts[variant]++
		if label(router, visitor, 2) == variant {
			sameOnAnotherLink++
		}
		address[15]++
		if label(router, Visitor{Addr: netip.AddrFrom16(address)}, 1) != variant {
			t.Fatal("a visitor changed variant within one network")
		}
	}
	if a := counts["test: A"]; a < 1850 || a > 2150 || counts["test: new"] != visitors-a {
		t.Errorf("weights 1 and 3 gave %v", counts)
	}
	// Independent draws agree in 1/16 + 9/16 of cases.
	if sameOnAnotherLink < 4800 || sameOnAnotherLink > 5200 {
		t.Errorf("%d of %d visitors have the same variant on two links", sameOnAnotherLink, visitors)
	}
}

func TestABadRuleIsNamed(t *testing.T) {
	now, german := time.Now(), []string{"DE"}
	timed := func(w Window) []Rule { return []Rule{{Time: &w, URL: target}} }
	for field, lists := range map[string][][]Rule{
		"rules[0]":          {{{}}, {{URL: target, Block: true}}, {{URL: target, Split: []Variant{{}, {}}}}},
		"rules[0].country":  {{{Country: []string{"DEU"}}}, {{Country: []string{"EU"}}}},
		"rules[0].device":   {{{Device: []string{"phone"}}}},
		"rules[0].os":       {{{OS: []string{"beos"}}}},
		"rules[0].language": {{{Language: []string{"pt_BR"}}}, {{Language: []string{""}}}},
		"rules[0].query":    {{{Query: map[string]string{"": "x"}}}},
		"rules[0].split":    {{{Split: []Variant{{URL: target}}}}},
		"rules[0].time": {
			timed(Window{}), timed(Window{From: &now, Until: &now}), timed(Window{Days: []string{"monday"}}),
			timed(Window{Hours: "9-17"}), timed(Window{Hours: "09:00-09:00"}), timed(Window{Hours: "09:00-17:00", TZ: "Berlin"}),
		},
		"rules[1]":      {{{URL: target}, {Country: german, URL: target}}},
		"rules[1].name": {{{Name: "a", Country: german, URL: target}, {Name: "a", URL: target}}},
	} {
		for _, rules := range lists {
			_, err := Compile(rules)
			if bad, ok := errors.AsType[*RuleError](err); !ok || bad.Field != field {
				t.Errorf("%+v: got %v, want an error in %s", rules, err, field)
			}
		}
	}
}
