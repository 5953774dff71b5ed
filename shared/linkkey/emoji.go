package linkkey

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

const (
	joiner        = '\u200d'
	keycap        = '\u20e3'
	textSelector  = '\ufe0e'
	emojiSelector = '\ufe0f'
)

// The kinds of emoji, by who writes a variation selector after them.
const (
	byStandard = iota // drawn as text without one: ❤
	byHabit           // many keyboards add one to the oldest emoji: ⭐
	byFew             // 👍
	kinds
)

// spellings returns the code with and without variation selectors. Codes are stored as they were typed, so each way is
// another key. Up to three emoji get every combination; more get those in which emoji of one kind are treated alike.
func spellings(code string) []string {
	if utf8.RuneCountInString(code) == len(code) {
		return nil
	}
	bare := slices.DeleteFunc([]rune(code), func(r rune) bool { return r == textSelector || r == emojiSelector })
	var sites []int
	for i := range bare {
		if takesSelector(bare[i:]) {
			sites = append(sites, i)
		}
	}
	spell := func(selector rune, chosen int) string {
		runes := slices.Clone(bare)
		for bit, site := range slices.Backward(sites) {
			if len(sites) > kinds {
				bit = kindOf(bare[site])
			}
			if chosen&(1<<bit) != 0 {
				runes = slices.Insert(runes, site+1, selector)
			}
		}
		return string(runes)
	}
	var all []string
	for chosen := range 1 << min(len(sites), kinds) {
		all = append(all, spell(emojiSelector, chosen))
	}
	return append(all, spell(textSelector, 1<<kinds-1))
}

// takesSelector reports whether a selector may follow the first character of text.
func takesSelector(text []rune) bool {
	r := text[0]
	switch {
	case len(text) > 1 && text[1] == keycap:
		return true
	case len(text) > 1 && isSkinTone(text[1]), isSkinTone(r), unicode.Is(unicode.Regional_Indicator, r):
		return false
	}
	return r == 'ℹ' || isSymbol(r)
}

func isSkinTone(r rune) bool { return r >= 0x1f3fb && r <= 0x1f3ff }

// kindOf relies on Unicode making wide every emoji that needs no selector. A few that need one were wide before.
func kindOf(r rune) int {
	wide := width.LookupRune(r).Kind() == width.EastAsianWide || !unicode.IsGraphic(r) // or newer than Go's tables
	switch {
	case !wide || strings.ContainsRune("〰〽㊗㊙🈂🈷", r):
		return byStandard
	case r <= 0xffff:
		return byHabit
	}
	return byFew
}
