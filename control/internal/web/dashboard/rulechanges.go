package dashboard

import (
	"fmt"
	"slices"
	"strings"

	"pipit/shared/behaviour"
)

// ruleChanges says what an edit did to each rule and variant. Both lists have every ID spelled out.
func (v *visit) ruleChanges(before, after []behaviour.Rule) []change {
	return listChanges(before, after, listWords[behaviour.Rule]{
		id:    func(r behaviour.Rule) string { return r.ID },
		title: func(i int) string { return fmt.Sprint("Rule ", i+1) },
		whole: v.ruleText,
		edits: func(title string, a, b behaviour.Rule) []change {
			all := []change{
				{title + ", name", a.Name, b.Name},
				{title + ", for", v.conditionsText(a), v.conditionsText(b)},
			}
			if len(a.Split) == 0 || len(b.Split) == 0 {
				return append(all, change{title + ", then", actionText(a), actionText(b)})
			}
			return append(all, variantChanges(title, a.Split, b.Split)...)
		},
	})
}

func variantChanges(rule string, before, after []behaviour.Variant) []change {
	return listChanges(before, after, listWords[behaviour.Variant]{
		id:    func(v behaviour.Variant) string { return v.ID },
		title: func(i int) string { return rule + ", variant " + new(behaviour.Variant).NameAt(i) },
		whole: variantText,
		edits: func(title string, a, b behaviour.Variant) []change {
			return []change{{title, variantText(a), variantText(b)}}
		},
	})
}

// listWords words the items of a list.
type listWords[T any] struct {
	id, whole func(T) string
	title     func(index int) string
	edits     func(title string, before, after T) []change // may list what is unchanged
}

// listChanges follows each item by its ID. One that only shifts, because another came or went, has not moved.
func listChanges[T any](before, after []T, words listWords[T]) (all []change) {
	find := func(list []T, item T) int {
		return slices.IndexFunc(list, func(other T) bool { return words.id(other) == words.id(item) })
	}
	var kept []int // indexes in before
	for i, item := range before {
		if find(after, item) >= 0 {
			kept = append(kept, i)
		} else {
			all = append(all, change{words.title(i) + ", removed", words.whole(item), ""})
		}
	}
	for i, item := range after {
		was := find(before, item)
		if was < 0 {
			all = append(all, change{words.title(i) + ", added", "", words.whole(item)})
			continue
		}
		if was != kept[0] {
			from, to := fmt.Sprint("place ", was+1), fmt.Sprint("place ", i+1)
			all = append(all, change{words.title(i) + ", moved", from, to})
		}
		kept = kept[1:]
		all = append(all, words.edits(words.title(i), before[was], item)...)
	}
	return slices.DeleteFunc(all, func(c change) bool { return c.From == c.To })
}

func (v *visit) ruleText(r behaviour.Rule) string {
	return named(r.Name, v.conditionsText(r)+" → "+actionText(r))
}

func variantText(v behaviour.Variant) string {
	return named(v.Name, fmt.Sprintf("%s (weight %d)", v.URL, max(v.Weight, 1)))
}

func named(name, text string) string {
	if name == "" {
		return text
	}
	return "“" + name + "”: " + text
}

func actionText(r behaviour.Rule) string {
	switch {
	case r.Block:
		return "block"
	case r.FallbackURL != "":
		return r.URL + ", else " + r.FallbackURL
	case len(r.Split) == 0:
		return r.URL
	}
	var variants []string
	for _, variant := range r.Split {
		variants = append(variants, variantText(variant))
	}
	return "A/B test of " + strings.Join(variants, ", ")
}

func (v *visit) conditionsText(r behaviour.Rule) string {
	var conditions []string
	add := func(name string, values ...string) {
		if text := strings.Join(values, ", "); text != "" {
			conditions = append(conditions, name+" "+text)
		}
	}
	add("country", r.Country...)
	add("language", r.Language...)
	add("device", r.Device...)
	add("system", r.OS...)
	add("query", parametersText(r.Query))
	if window := r.Time; window != nil {
		if window.From != nil {
			add("from", v.When(*window.From))
		}
		if window.Until != nil {
			add("until", v.When(*window.Until))
		}
		add("on", window.Days...)
		add("at", window.Hours)
		add("in", window.TZ)
	}
	if len(conditions) == 0 {
		return "everyone"
	}
	return strings.Join(conditions, "; ")
}
