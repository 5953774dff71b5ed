package dashboard

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pipit/control/internal/plumbing/problem"
)

// A form that edits something carries the values that it first showed. Saving compares three forms: that one,
// the one that was sent, and the one that the stored thing would give now.

// separators has the controls that hold a set, whose items can be added and removed by several people.
var separators = map[string]string{"tags": ", ", "allowed_schemes": ", ", "allowed_hosts": "\n", "blocked_hosts": "\n"}

// offerEdit is prefill for a form that is saved by merge.
func (v *visit) offerEdit(marker string, stored url.Values) {
	v.prefill(marker, stored)
	v.prefill(marker, url.Values{"shown": {stored.Encode()}})
}

// clash is a save that met another's change to the same setting.
type clash struct {
	Differences []difference
	form        url.Values // to offer again
}

type difference struct{ Setting, Theirs, Yours string }

func (c *clash) Error() string { return c.Unwrap().Error() }

func (*clash) Unwrap() error {
	return problem.Conflict("", "nothing was saved: someone changed the same setting while you had it open")
}

// merge returns the stored values with the changes that were made in the sent form, or else a *clash.
// tidy, unless nil, gives one spelling to the forms that mean the same.
func merge(sent, stored url.Values, tidy func(url.Values) url.Values) (url.Values, error) {
	if !sent.Has("shown") { // a script's
		return sent, nil
	}
	shown, err := url.ParseQuery(sent.Get("shown"))
	if err != nil {
		return nil, problem.Invalid("", "the form is damaged; open the page again")
	}
	was, yours, theirs := shown, sent, stored
	if tidy != nil {
		was, yours, theirs = tidy(shown), tidy(sent), tidy(stored)
	}
	merged := maps.Clone(sent)
	var differences []difference
	for _, name := range settingNames(shown, stored) {
		was, yours, theirs := setting(was, name), setting(yours, name), setting(theirs, name)
		switch {
		case maps.Equal(yours, was):
			maps.DeleteFunc(merged, func(control string, _ []string) bool { return settingOf(control) == name })
			for control, values := range stored {
				if settingOf(control) == name {
					merged[control] = values
				}
			}
		case maps.Equal(theirs, was) || maps.Equal(theirs, yours):
		case separators[name] != "":
			merged.Set(name, mergeSet(name, shown, sent, stored))
		default:
			differences = append(differences, compare(theirs, yours)...)
		}
	}
	if differences == nil {
		return merged, nil
	}
	merged.Set("shown", stored.Encode())
	return nil, &clash{differences, merged}
}

// merged reads the outcome of merge. If that fails, the reader has its error and no values.
func (v *visit) merged(stored url.Values) *reader {
	form, err := merge(v.Form, stored, nil)
	return &reader{form: form, zone: v.Zone, err: err}
}

// settingOf takes a list, such as the rules, as one setting, since its order matters.
func settingOf(control string) string {
	name, _, _ := strings.Cut(control, "[")
	return name
}

func settingNames(forms ...url.Values) (names []string) {
	for _, form := range forms {
		for control := range form {
			names = append(names, settingOf(control))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// setting returns the text in a setting's controls, without what a browser changes by itself.
func setting(form url.Values, name string) map[string]string {
	texts := map[string]string{}
	for control, values := range form {
		if settingOf(control) != name {
			continue
		}
		text := strings.Join(slices.Sorted(slices.Values(values)), ", ")
		text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
		if text != "" {
			texts[control] = text
		}
	}
	return texts
}

func mergeSet(name string, shown, sent, stored url.Values) string {
	items := func(form url.Values) []string { return (&reader{form: form}).list(name) }
	set := func(items []string) map[string]bool {
		has := map[string]bool{}
		for _, item := range items {
			has[item] = true
		}
		return has
	}
	was, yours, theirs := set(items(shown)), set(items(sent)), set(items(stored))
	kept := slices.DeleteFunc(items(stored), func(item string) bool { return was[item] && !yours[item] })
	added := slices.DeleteFunc(items(sent), func(item string) bool { return was[item] || theirs[item] })
	return strings.Join(append(kept, added...), separators[name])
}

func compare(theirs, yours map[string]string) (differences []difference) {
	both := maps.Clone(theirs)
	maps.Copy(both, yours)
	for _, control := range slices.Sorted(maps.Keys(both)) {
		if theirs[control] != yours[control] && !strings.HasSuffix(control, ".id") { // which no page shows
			differences = append(differences, difference{controlLabel(control), theirs[control], yours[control]})
		}
	}
	return differences
}

var (
	listItem      = regexp.MustCompile(`\[\d+\]\.`)
	controlLabels = map[string]string{
		"url": "Address", "root_url": "Home page", "not_found_url": "Page for unknown codes", "becomes": "Role",
		"cutover_url": "Old service", "fallback_url": "Fallback address", "max_clicks": "Click limit",
		"apple_app_site_association": "Apple app links", "assetlinks": "Android app links",
		"external_id": "External ID", "redirect_status": "Kind of redirect", passwordState: "Password",
		"starts_at": "Starts", "expires_at": "Expires", "ends_at": "Ends", "rate_limit": "Most redirects",
		"confirm_page":  "Ask for a button press first",
		"forward_query": "Pass the query on", "forward_path": "Pass the path on",
	}
)

// controlLabel words rules[1].url as "Rule 2: address".
func controlLabel(control string) string {
	counted := listItem.ReplaceAllStringFunc(control, func(item string) string {
		index, _ := strconv.Atoi(strings.Trim(item, "[]."))
		return " " + strconv.Itoa(index+1) + ": "
	})
	plain := strings.NewReplacer("rules", "rule", "split", "variant", "url", "address", "_", " ", ".", " ")
	return cmp.Or(controlLabels[control], capital(plain.Replace(counted)))
}
