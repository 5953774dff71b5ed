package dashboard

import (
	"cmp"
	"html/template"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"pipit/control/internal/plumbing/problem"
)

// field is a form's control with its label, as parts/field.html draws it.
type field struct {
	Name, Label, Value, Error       string
	Kind, Hint, Example, Fill, List string
	Required                        bool
	Choices                         []choice
	values                          []string
}

type choice struct {
	Value, Label string
	Chosen       bool
}

// Field describes a control. Its name is the one that the use cases give in their errors.
func (v *visit) Field(name, label string) field {
	values := v.Form[name]
	return field{Name: name, Label: label, Kind: "text", Value: v.Form.Get(name), values: values, Error: v.Claim(name)}
}

// Claim returns the error about a name, if there is one, and keeps it from the top of the page.
func (v *visit) Claim(name string) string {
	if v.fault == nil || v.fault.Field != name {
		return ""
	}
	v.faultShown = true
	// The use cases' messages continue a sentence about the field.
	message := v.fault.Message
	verbs := []string{"is", "has", "must", "needs", "cannot", "can", "leads", "contains", "takes", "works", "could"}
	if verb, _, _ := strings.Cut(message, " "); slices.Contains(verbs, verb) && !v.typed(verb) {
		message = "this " + message
	}
	return v.Say(message)
}

// Sent reports whether the form has a control of that name.
func (v *visit) Sent(name string) bool { return v.Form.Has(name) }

// fieldOptions refine a field in a template's pipeline.
var fieldOptions = template.FuncMap{
	"kind":     func(kind string, f field) field { f.Kind = kind; return f },
	"hint":     func(hint string, f field) field { f.Hint = hint; return f },
	"example":  func(example string, f field) field { f.Example = example; return f },
	"fill":     func(autocomplete string, f field) field { f.Fill = autocomplete; return f },
	"suggest":  func(list string, f field) field { f.List = list; return f },
	"required": func(f field) field { f.Required = true; return f },
	"choices":  func(pairs ...string) []string { return pairs },
	// among takes pairs of a value and its label.
	"among": func(pairs []string, f field) field {
		for pair := range slices.Chunk(pairs, 2) {
			same := func(value string) bool { return strings.EqualFold(value, pair[0]) }
			f.Choices = append(f.Choices, choice{pair[0], pair[1], slices.ContainsFunc(f.values, same)})
		}
		f.Kind = "select"
		return f
	},
}

// prefill gives a form its stored values, unless it has just been sent, which the control named by marker shows.
func (v *visit) prefill(marker string, stored url.Values) {
	if !v.r.PostForm.Has(marker) {
		maps.Copy(v.Form, stored)
	}
}

// reader reads typed values from a form, and keeps the first error.
type reader struct {
	form url.Values
	zone *time.Location
	err  error
}

func (v *visit) reader() *reader { return &reader{form: v.Form, zone: v.Zone} }

func (r *reader) text(name string) string { return strings.TrimSpace(r.form.Get(name)) }
func (r *reader) on(name string) bool     { return r.form.Get(name) != "" }

func (r *reader) refuse(name, reason string) {
	r.err = cmp.Or(r.err, problem.Invalid(name, "%s", reason))
}

// list splits a control at commas and line breaks.
func (r *reader) list(name string) []string { return splitList(r.form.Get(name)) }

// lines is list for values that can have a comma.
func (r *reader) lines(name string) []string { return splitAt(r.form.Get(name), "\n") }

func splitList(text string) []string { return splitAt(text, ",\n") }

func splitAt(text, separators string) (items []string) {
	for item := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune(separators, c) }) {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

// count reads a whole number above zero. An empty control gives zero.
func (r *reader) count(name string) int64 {
	n, err := strconv.ParseInt(r.text(name), 10, 64)
	if r.text(name) != "" && (err != nil || n < 1) {
		r.refuse(name, "must be a whole number from 1 up, or empty")
	}
	return n
}

const localTime = "2006-01-02T15:04"

// moment reads a time in the viewer's zone.
func (r *reader) moment(name string) *time.Time {
	if r.text(name) == "" {
		return nil
	}
	t, err := time.ParseInLocation(localTime, r.text(name), r.zone)
	if err != nil {
		r.refuse(name, "must be a date with a time")
	} else if t.Format(localTime) != r.text(name) {
		r.refuse(name, "is a time that "+r.zone.String()+" skips when its clocks go forward; choose another")
	}
	return &t
}

func momentText(t *time.Time, zone *time.Location) string {
	if t == nil {
		return ""
	}
	return t.In(zone).Format(localTime)
}

func countText(n int64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, 10)
}

func checkText(on bool) string { return map[bool]string{true: "on"}[on] }
