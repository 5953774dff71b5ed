package messages

import (
	"slices"
	"strings"
	"testing"
)

// In each text, ⟦ and ⟧ stand around what is a URL.
func TestURLsAreFoundWithoutWhatSurroundsThem(t *testing.T) {
	for _, marked := range []string{
		"See ⟦https://example.com/sale⟧.", "⟦HTTP://example.com⟧, or ⟦https://example.com/?a=1&b=2#top⟧!?",
		"(⟦https://example.com/a⟧)", "(see ⟦https://example.com/wiki/Pipit_(bird)⟧).", "(⟦https://example.com/a⟧)and more",
		"[sale](⟦https://example.com/a⟧)", "<⟦https://example.com/a⟧>", `"⟦https://example.com/a⟧"`, "'⟦https://example.com/a⟧'",
		"*⟦https://example.com/a⟧*", "„⟦https://example.com/a⟧“", "‘⟦https://example.com/a⟧’", "⟦https://example.com/a⟧…",
		"⟦https://example.com/a⟧—now", "⟦https://example.com/a⟧🎉", "⟦https://example.com/a⟧\u00a0now", "⟦https://example.com/a⟧\r\nSTOP",
		"⟦https://example.com/v/a1_-⟧ ", "⟦https://example.com/?ids[]=1&q=a,b⟧;", "⟦https://example.com/it's/Köln⟧:",
		"⟦https://example.com/Michelson–Morley⟧ – now", "详情⟦https://example.com/a⟧。", "请看⟦example.com/a1⟧了解详情",
		"⟦https://example.com/wiki/东京⟧，", "⟦https://münchen.example/⟧", "⟦http://[2001:db8::1]:8080/a⟧.",
		"⟦https://example.com/a⟧,⟦https://example.com/b⟧", "⟦https://example.com/?to=a,https://example.org/b⟧",
		"⟦https://example.com/web/2020/https://example.org/⟧", "Go:⟦https://example.com/a⟧", "now.⟦https://example.com/a⟧",
		"⟦www.example.com⟧.", "⟦WWW.EXAMPLE.COM/SALE⟧", "at ⟦shop.example.co.uk/sale⟧!", "⟦example.com:8443/a⟧", "⟦example.com?id=1⟧",
		"Amazon.com has it.Go now", "ann@example.com/x", "www.ann@example.com", "Node.js/React, ASP.NET/C#, 3.50/kg", "Seen example.com? Yes",
		"https:// alone, and https://.", "ftp://example.com/a", "tel:+12025550100", "müller.de/a", "",
		"www.café-example.com/menu", "café.example.com/menu", "cafe\u0301s.com/a", "例え.example.com/a", "col·legi.cat/a",
		"Voilà...⟦example.com/a⟧", "Café -⟦example.com/a⟧", "⟦https://example.com/wiki/レオナルド・ダ・ヴィンチ⟧・",
		"⟦https://example.com/wiki/کتاب\u200cها⟧", "⟦https://example.com/?max=50€&u=81⟧", "⟦https://example.com/a⟧・詳細",
		"⟦https://example.com/東京⟧・⟦https://example.com/b⟧",
	} {
		text := strings.NewReplacer("⟦", "", "⟧", "").Replace(marked)
		got := text
		for _, s := range slices.Backward(findURLs(text)) {
			got = got[:s.from] + "⟦" + got[s.from:s.to] + "⟧" + got[s.to:]
		}
		if got != marked {
			t.Errorf("got %q, want %q", got, marked)
		}
	}
}

func TestALinkKeepsItsSchemeWhereItWouldJoinAWord(t *testing.T) {
	const short = "https://go.example.org/a"
	for before, kept := range map[string]bool{
		"Order now.": true, "now": true, "24-": true, "详情": true, "us@": true,
		"": false, "now. ": false, "Go:": false, "(": false, "Well...": false, "详情：": false,
	} {
		if got := OmitScheme(before, short); (got == short) != kept {
			t.Errorf("after %q it is %s", before, got)
		}
	}
}
