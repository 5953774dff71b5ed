package agent_test

import (
	"strings"
	"testing"

	"pipit/shared/agent"
)

var languages = map[string]string{
	"en":                                "en",
	"pt-BR,pt;q=0.9,en;q=0.8":           "pt-BR",
	"en;q=0.3, zh-Hant-TW;q=0.7":        "zh-Hant-TW",
	"fr;q=0.5,de;q=0.5":                 "fr",
	"fr;q=0.999,de":                     "de",
	"fr;q=0.09,de;q=0.1":                "de",
	"fr;q=0.7000000001":                 "fr",
	"*, es-419;q=0.1":                   "es-419",
	"ja;q=0, ko;q=0.001":                "ko",
	" ,\tNL-be ; Q=1.000 ,,":            "NL-be",
	strings.Repeat("it;q=0.25,", 10000): "it",
	// The limit falls between "de" and its weight.
	strings.Repeat("it;q=0.25,", 51) + "de;q=0.1": "it",

	"": "", "*": "", "en;q=0": "", "en;q=0.000": "", ";q=1": "", "en;": "", "en;q=": "", "en;q=1.1": "",
	"en;q=2": "", "en;q=05": "", "en;q=0.x": "", "en;level=1": "", "en-": "", "-en": "", "en--US": "",
	"12": "", "en US": "", "abcdefghi": "", "中文": "", "en,<b>": "", "en" + strings.Repeat("-abc", 9): "",
}

func TestLanguageIsTheMostPreferredTag(t *testing.T) {
	for header, want := range languages {
		got := agent.Language([]byte(header))
		if string(got) != want || (got == nil) != (want == "") {
			t.Errorf("Language(%.60q) = %q, want %q", header, got, want)
		}
	}
}

func TestLanguageAmongSkipsWhatIsNotOffered(t *testing.T) {
	got := agent.LanguageAmong([]byte("fr,en;q=0.2,de;q=0.6"), func(tag []byte) bool { return string(tag) != "fr" })
	if string(got) != "de" {
		t.Errorf("got %q, want de", got)
	}
}
