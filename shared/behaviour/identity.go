package behaviour

import (
	"cmp"
	"slices"
	"strconv"
)

// A rule or variant has a name, which follows its owner and its place, and an ID, which never changes. Clicks are
// stored by ID. One that is stored with no ID has its name as its ID, as all of the first release have.

// NameAt returns the rule's name, given its index among the link's rules.
func (r *Rule) NameAt(index int) string { return cmp.Or(r.Name, "rule "+strconv.Itoa(index+1)) }

// NameAt returns the variant's name, given its index in the split.
func (v *Variant) NameAt(index int) string { return cmp.Or(v.Name, string(rune('A'+index))) }

// VariantLabel joins the names, or the IDs, of a rule and one of its variants.
func VariantLabel(rule, variant string) string { return rule + ": " + variant }

// WithIDs returns a copy of stored rules in which every ID is spelled out.
func WithIDs(rules []Rule) []Rule {
	return relabel(rules, func(id, _ *string, shown string) { *id = cmp.Or(*id, shown) })
}

// WithoutIDs returns a copy of rules that has no ID.
func WithoutIDs(rules []Rule) []Rule {
	return relabel(rules, func(id, _ *string, _ string) { *id = "" })
}

// Stored returns a copy of rules without the IDs that their names imply.
func Stored(rules []Rule) []Rule {
	return relabel(rules, func(id, _ *string, shown string) {
		if *id == shown {
			*id = ""
		}
	})
}

// NamedByID returns a copy of stored rules for an edge. Edges of every release label a click with names, so they
// get the IDs as names.
func NamedByID(rules []Rule) []Rule {
	return relabel(rules, func(id, name *string, _ string) { *id, *name = "", cmp.Or(*id, *name) })
}

// relabel copies rules, and lets change set the ID and the name of each rule and variant.
func relabel(rules []Rule, change func(id, name *string, shown string)) []Rule {
	rules = slices.Clone(rules)
	for i := range rules {
		r := &rules[i]
		change(&r.ID, &r.Name, r.NameAt(i))
		r.Split = slices.Clone(r.Split)
		for j := range r.Split {
			v := &r.Split[j]
			change(&v.ID, &v.Name, v.NameAt(j))
		}
	}
	return rules
}

// Labels lists the label of each outcome of the rules, in order.
func Labels(rules []Rule) (labels []string) {
	for i, r := range rules {
		if len(r.Split) == 0 {
			labels = append(labels, r.NameAt(i))
		}
		for j, v := range r.Split {
			labels = append(labels, VariantLabel(r.NameAt(i), v.NameAt(j)))
		}
	}
	return labels
}
