package peers

import (
	"encoding/json"
	"io"
	"net/url"
	"strings"
	"time"

	"pipit/control/internal/links"
	"pipit/control/internal/transfer/layout"
)

// export is a download in Pipit's own format, which alone can hold rules.
type export struct {
	*reader
	out   *json.Encoder
	links int64
}

// export puts the format's first and last lines around those that fill writes.
func (a Account) export(s service, w io.Writer, fill func(*export) error) error {
	r, err := a.open(s)
	if err != nil {
		return err
	}
	e := &export{reader: r, out: json.NewEncoder(w)}
	if err := e.out.Encode(map[string]int{"pipit_export": 1}); err != nil {
		return err
	}
	if err := fill(e); err != nil {
		return err
	}
	return e.out.Encode(layout.EndLine{Type: "end", Links: e.links})
}

// link takes the draft's domain from its short URL, and its code too unless it has one.
func (e *export) link(shortURL string, d links.Draft) error {
	_, rest, hasScheme := strings.Cut(shortURL, "://")
	if !hasScheme {
		rest = shortURL
	}
	host, code, _ := strings.Cut(rest, "/")
	if unescaped, err := url.PathUnescape(code); err == nil && d.Code == "" {
		d.Code = unescaped
	}
	d.Domain = host
	d.Title = strings.Join(strings.Fields(d.Title), " ") // theirs come from pages, with line breaks
	e.links++
	return e.out.Encode(layout.ExportLine{Type: "link", ShortURL: shortURL, Draft: d})
}

// moment is a time as either service writes it, or none.
type moment struct{ at *time.Time }

func (m *moment) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return nil
	}
	t, err := time.Parse(time.RFC3339, string(text))
	if err != nil {
		t, err = time.Parse("2006-01-02T15:04:05-0700", string(text))
	}
	m.at = &t
	return err
}
