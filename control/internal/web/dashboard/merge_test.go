package dashboard

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

func TestASaveWritesOnlyWhatWasChanged(t *testing.T) {
	for _, c := range []struct{ name, shown, sent, stored, want, differs string }{
		{"other settings", "url=a&title=", "url=a&title=t", "url=b&title=", "title=t&url=b", ""},
		{"the same change", "url=a", "url=b", "url=b", "url=b", ""},
		{"an unticked box", "paused=on&url=a", "url=a", "paused=on&url=b", "url=b", ""},
		{"a browser's line ends", "assetlinks=1%0A2", "assetlinks=1%0D%0A2", "assetlinks=3", "assetlinks=3", ""},
		{"sets", "tags=a,b", "tags=b,c,d", "tags=a,b,d,e", "tags=b, d, e, c", ""},
		{"their new rule", "url=a", "url=b", "url=a&rules[0].url=r", "rules[0].url=r&url=b", ""},
		{"their removed rule", "rules[0].url=r", "rules[0].url=r", "", "", ""},
		{"one setting", "url=a&title=", "url=b&title=", "url=c&title=t", "title=t&url=b", "[{Address c b}]"},
		{"one rule", "rules[0].url=a", "rules[0].url=b", "rules[0].url=c", "rules[0].url=b", "[{Rule 1: address c b}]"},
	} {
		sent, _ := url.ParseQuery(c.sent)
		stored, _ := url.ParseQuery(c.stored)
		sent.Set("shown", c.shown)
		merged, err := merge(sent, stored, nil)
		differs := ""
		if clash, ok := errors.AsType[*clash](err); ok {
			differs = fmt.Sprint(clash.Differences)
			merged, err = merge(clash.form, stored, nil)
		}
		merged.Del("shown")
		if got, _ := url.QueryUnescape(merged.Encode()); got != c.want || differs != c.differs || err != nil {
			t.Errorf("%s: got %q, %s, %v; want %q, %s", c.name, got, differs, err, c.want, c.differs)
		}
	}
}

// Browsers restore controls by position, which after Back may be another link's or rule's.
func TestEveryFormHasATokenAndIsNotRestored(t *testing.T) {
	posts, token := regexp.MustCompile(`<form [^>]*method="post"[^>]*>`), regexp.MustCompile(`\.(Post|Once|Target)\b|/sign-`)
	names, _ := fs.Glob(files, "templates/*/*.html")
	for _, name := range names {
		text, _ := files.ReadFile(name)
		for _, form := range posts.FindAllString(string(text), -1) {
			if !strings.Contains(form, `autocomplete="off"`) || !token.MatchString(form) {
				t.Errorf("%s: %s", name, form)
			}
		}
	}
}
