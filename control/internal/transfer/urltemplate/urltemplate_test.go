package urltemplate

import (
	"net/url"
	"slices"
	"strings"
	"testing"
)

func expand(text, value string) (string, error) {
	template, err := Parse(text)
	if err != nil {
		return "", err
	}
	return template.Expand(slices.Repeat([]string{value}, len(template.Names)))
}

func TestEachPartIsEscaped(t *testing.T) {
	for _, c := range [][3]string{
		{"https://example.com/offer?u={id}", "a&b=c d+é#", "https://example.com/offer?u=a%26b%3Dc%20d%2B%C3%A9%23"},
		{"https://example.com/c++/{ id }/x?s=%2f", "../a?", "https://example.com/c++/..%2Fa%3F/x?s=%2f"},
		{"https://example.com/#!/{id}", "100%", "https://example.com/#!/100%25"},
		{"https://{shop}.example.com/{shop}", "köln", "https://köln.example.com/k%C3%B6ln"},
		{"https://example.com/?j={{{id}}}", "7", "https://example.com/?j={7}"},
		{"tel:{phone}", "+1202", "tel:%2B1202"},
		{"example.com/{id}", "a.b", "example.com/a.b"},
		{"https://example.com/sale", "", "https://example.com/sale"},
	} {
		if got, err := expand(c[0], c[1]); got != c[2] || err != nil {
			t.Errorf("%s with %q gives %s (%v), want %s", c[0], c[1], got, err, c[2])
		}
	}
}

func TestFaultsNameTheCause(t *testing.T) {
	for _, c := range [][3]string{
		{"https://example.com/{id", "", "not closed"},
		{"https://example.com/id}", "", "no {"},
		{"https://example.com/{}", "", "no column"},
		{"{url}?a=1", "", "--url-column"},
		{" ", "", "is empty"},
		{"https://example.com/?u={id}", "", "id: is empty"},
		{"https://example.com/a/{id}", "..", "another page"},
		{"https://example.com{id}", ".other.example", "host name"},
		{"https://{id}.example.com", "other.example/", "host name"},
	} {
		if got, err := expand(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s with %q gives %s (%v), want an error with %q", c[0], c[1], got, err, c[2])
		}
	}
}

func FuzzExpand(f *testing.F) {
	f.Add("https://{a}.example.com/{{{b}}}?c={c}#{d}", "x/y?z&=#%")
	f.Fuzz(func(t *testing.T, text, value string) {
		if filled, err := expand(text, value); err == nil {
			plain, _ := expand(text, "x")
			for _, mark := range []string{"/", "?", "#", "&", "=", "@", ":"} {
				if strings.Count(filled, mark) != strings.Count(plain, mark) {
					t.Fatalf("the value changed %s into %s", plain, filled)
				}
			}
		}
		if filled, err := expand("https://example.com/{v}?q={v}#{v}", value); err == nil {
			u, err := url.Parse(filled)
			if err != nil || u.Path != "/"+value || u.Query().Get("q") != value || u.Fragment != value {
				t.Fatalf("%s does not give the value back (%v)", filled, err)
			}
		}
	})
}
