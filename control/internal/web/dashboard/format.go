package dashboard

import (
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"pipit/control/internal/destination"
)

var formats = template.FuncMap{
	"asset":    asset,
	"address":  address,
	"icon":     icon,
	"number":   humanize.Comma,
	"counted":  counted,
	"percent":  percent,
	"bytes":    func(n int64) string { return humanize.IBytes(uint64(n)) },
	"unsigned": func(n uint64) string { return humanize.Comma(int64(n)) },
	"bare":     bare,
	"readable": destination.Readable,
	"initial":  initial,
	"words":    func(name string) string { return capital(strings.NewReplacer("_", " ", ".", " ").Replace(name)) },
	"sentence": sentence,
	"who":      func(actor string) string { return strings.TrimPrefix(actor, "user:") },
	"join":     strings.Join,
	"lower":    strings.ToLower,
}

func icon(name string) template.HTML {
	href := asset("icons.svg") + "#" + template.HTMLEscapeString(name)
	return template.HTML(`<svg class="icon" aria-hidden="true"><use href="` + href + `"/></svg>`)
}

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}

func percent(share float64) string {
	if share > 0 && share < 0.0995 || share > 0.99 && share < 1 {
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// bare drops the part of a web address that says nothing, and makes its host readable.
func bare(link string) string {
	return strings.TrimPrefix(strings.TrimPrefix(destination.Readable(link), "https://"), "http://")
}

// initial stands in for a site's icon, which could not be shown without telling that site.
func initial(text string) string {
	if u, err := url.Parse(text); err == nil && u.Hostname() != "" {
		text = strings.TrimPrefix(destination.Readable(u.Hostname()), "www.")
	}
	for _, first := range text {
		return string(unicode.ToUpper(first))
	}
	return "?"
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// sentence leaves the case of a first word that is an address or a name.
func sentence(text string) string {
	if first, _, _ := strings.Cut(text, " "); !strings.ContainsAny(first, "@._/") {
		text = capital(text)
	}
	return strings.TrimSuffix(text, ".") + "."
}

// When gives a time in the viewer's zone.
func (v *visit) When(t time.Time) string { return t.In(v.Zone).Format("2 Jan 2006, 15:04") }

// Ago gives a recent time by its age, and an older one by its date.
func (v *visit) Ago(t time.Time) string {
	switch age := time.Since(t); {
	case age < -time.Minute || age > 7*24*time.Hour:
		return t.In(v.Zone).Format("2 Jan 2006")
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%d min ago", int(age.Minutes()))
	case age < 24*time.Hour:
		return counted(int64(age.Hours()), "hour") + " ago"
	default:
		return counted(int64(age.Hours()/24), "day") + " ago"
	}
}
