package words

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func load(t *testing.T, path string) *List {
	t.Helper()
	list, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func TestCustomCodesAreRefusedByWholeWords(t *testing.T) {
	list := load(t, "")
	for want, codes := range map[string]string{
		"": `sale bulk menu launch docs app api test class scunthorpe analytics assets CLASS cl4ss 4ssets ass3ts
			room-455 galaxy-a55 f46 admin-guide support/faq pakistan shiitake spices myClass Assess 促销 a`,
		"admin": "admin ADMIN ａｄｍｉｎ",
		"shit":  "shit SH1T 5h17 oh-shit a/shit.b ohShit SHITHappens shit2026 2shit 💩shit İ-shit",
		"slut":  "s1ut",
	} {
		for code := range strings.FieldsSeq(codes) {
			if word, ok := list.Refuses(code); word != want || ok != (want != "") {
				t.Errorf("Refuses(%q) = %q, %t; want %q", code, word, ok, want)
			}
		}
	}
}

func TestGeneratedCodesAreTaintedBySubstrings(t *testing.T) {
	list := load(t, "")
	for code, want := range map[string]bool{
		"xFuCkx9": true, "abc5H17": true, "s1utQQQ": true, "SuPPort": true, "supporx": false, "shltQQQ": false, "": false,
	} {
		if list.RefusesGenerated(code) != want {
			t.Errorf("RefusesGenerated(%q) = %t", code, !want)
		}
	}
	if n := testing.AllocsPerRun(100, func() { list.RefusesGenerated("aB3xY7z") }); n != 0 {
		t.Errorf("%g allocations", n)
	}
}

func TestFewRandomCodesAreTainted(t *testing.T) {
	const alphabet, total = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", 200_000
	list, random, tainted := load(t, ""), rand.New(rand.NewPCG(1, 2)), 0
	for range total {
		var code [7]byte
		for i := range code {
			code[i] = alphabet[random.IntN(len(alphabet))]
		}
		if list.RefusesGenerated(string(code[:])) {
			tainted++
		}
	}
	t.Logf("%d of %d are tainted", tainted, total)
	if tainted == 0 || tainted > total/100 {
		t.Error("want some, and at most 1%")
	}
}
