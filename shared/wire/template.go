package wire

import (
	"crypto/sha256"
	"encoding/binary"
	"iter"
	"maps"
	"slices"
	"strings"
)

const (
	// filledFormat is a link in Redis that has its header, a TemplateID, and a text for each gap of that template.
	filledFormat = 2
	// Gap marks where a template's links differ. No URL has it.
	Gap = "\x00"
	// minShared is how many links make a template. What so many have in common is no one person's data.
	minShared = 32
)

// TemplateID names a template by its content, which therefore never changes. It has the workspace in it, so that
// nobody can make a template with the ID of another's.
type TemplateID struct {
	Workspace int32
	Digest    uint64
}

// Template is what some links have in common: all but their stamps, their versions and the gaps in the URL.
type Template struct{ link Link }

// Fold encodes links for Redis. Those that differ from many others in some fields of their URLs alone keep only those
// fields, and name one of the encoded templates.
func Fold(links []Link) (values [][]byte, templates map[TemplateID][]byte) {
	values, templates = make([][]byte, len(links)), map[TemplateID][]byte{}
	for _, g := range groupsOf(links) {
		first := links[g.members[0]]
		shared := Link{State: first.State, Workspace: first.Workspace, URL: g.pattern(), Behaviour: first.Behaviour}
		template := shared.Append(nil)
		id := idOf(shared.Workspace, template)
		templates[id] = template
		for _, i := range g.members {
			values[i] = g.appendFilled(make([]byte, 0, 3*LinkHeaderSize), &links[i], id)
		}
	}
	for i := range links {
		if values[i] == nil {
			values[i] = links[i].Append(make([]byte, 0, 2*LinkHeaderSize+len(links[i].URL)))
		}
	}
	return values, templates
}

func idOf(workspace int32, template []byte) TemplateID {
	sum := sha256.Sum256(template)
	return TemplateID{workspace, binary.BigEndian.Uint64(sum[:])}
}

// fields yields the parts of a URL, of which every second is one separator.
func fields(url string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		n, start := 0, 0
		for i := range len(url) {
			switch url[i] {
			case '/', '?', '&', '=', '#':
				if !yield(n, url[start:i]) || !yield(n+1, url[i:i+1]) {
					return
				}
				n, start = n+2, i+1
			}
		}
		yield(n, url[start:])
	}
}

// group holds links with the same settings, host and separators.
type group struct {
	members []int
	fields  []string // the first member's, with a gap where another's differs
}

// groupsOf returns the groups that are large enough for a template.
func groupsOf(links []Link) map[string]*group {
	if len(links) < minShared {
		return nil
	}
	const hostField = 4 // after the scheme and its two slashes
	groups := map[string]*group{}
	var (
		key []byte
		own []string
	)
	for i := range links {
		l := &links[i]
		if strings.Contains(l.URL, Gap) {
			continue
		}
		settings := Link{State: l.State, Workspace: l.Workspace, Behaviour: l.Behaviour}
		key, own = settings.Append(key[:0]), own[:0]
		for n, field := range fields(l.URL) {
			own = append(own, field)
			if n%2 == 1 || n == hostField {
				key = append(key, field...)
			}
		}
		g := groups[string(key)]
		if g == nil {
			g = &group{fields: slices.Clone(own)}
			groups[string(key)] = g
		}
		g.members = append(g.members, i)
		for n, field := range own {
			if field != g.fields[n] {
				g.fields[n] = Gap
			}
		}
	}
	maps.DeleteFunc(groups, func(_ string, g *group) bool { return len(g.members) < minShared })
	return groups
}

// Pattern is what the URLs of some links have in common, with a Gap for each field in which they differ.
type Pattern struct {
	Text    string
	Members []int      // the links' indexes
	Fields  [][]string // of each member, one for each gap. None has any of / ? & = #.
}

// Patterns returns those that Fold would make templates of.
func Patterns(links []Link) (patterns []Pattern) {
	for _, g := range groupsOf(links) {
		own := make([][]string, len(g.members))
		for i, member := range g.members {
			for n, field := range fields(links[member].URL) {
				if g.fields[n] == Gap {
					own[i] = append(own[i], field)
				}
			}
		}
		patterns = append(patterns, Pattern{g.pattern(), g.members, own})
	}
	return patterns
}

func (g *group) pattern() string { return strings.Join(g.fields, "") }

func (g *group) appendFilled(dst []byte, l *Link, id TemplateID) []byte {
	dst = binary.AppendUvarint(l.appendHeader(dst, filledFormat), uint64(uint32(id.Workspace)))
	dst = binary.BigEndian.AppendUint64(dst, id.Digest)
	for n, field := range fields(l.URL) {
		if g.fields[n] == Gap {
			dst = AppendText(dst, field)
		}
	}
	return dst
}

// TemplateOf returns the template that a value of Fold needs, if it needs one.
func TemplateOf(value []byte) (TemplateID, bool) {
	if !isFilled(value) {
		return TemplateID{}, false
	}
	r := NewReader(value)
	_, id := r.filledHeader()
	return id, r.Err() == nil
}

func isFilled(value []byte) bool { return len(value) > 0 && value[0] == filledFormat }

func (r *Reader) filledHeader() (Link, TemplateID) {
	return r.linkHeader(filledFormat), TemplateID{int32(r.Uvarint32()), r.Uint64()}
}

// DecodeTemplate reads the template that has the ID, and no other.
func DecodeTemplate(id TemplateID, b []byte) (*Template, error) {
	r := NewReader(b)
	link := r.link()
	if idOf(link.Workspace, b) != id {
		r.Fail("another template")
	}
	return &Template{link}, r.Err()
}

// Fill reads a value that names the template. Its links share their Behaviour, and no memory with value.
func (t *Template) Fill(value []byte) (Link, error) {
	r := NewReader(value)
	header, _ := r.filledHeader()
	var url strings.Builder
	url.Grow(len(t.link.URL) + r.Len())
	text, rest, more := strings.Cut(t.link.URL, Gap)
	for ; more; text, rest, more = strings.Cut(rest, Gap) {
		url.WriteString(text)
		url.Write(r.Bytes())
	}
	url.WriteString(text)
	link := t.link
	link.Stamp, link.Version, link.URL = header.Stamp, header.Version, url.String()
	return link, r.Err()
}
