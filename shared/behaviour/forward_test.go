package behaviour

import (
	"net/url"
	"strings"
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

var forwardAll = Options{ForwardPath: true, ForwardQuery: true}

func TestForwardingKeepsTheDestinationsBytes(t *testing.T) {
	for _, c := range []struct{ destination, rest, query, want string }{
		{"https://example.com/app?id=7#!/map", "", "ref=x", "https://example.com/app?id=7&ref=x#!/map"},
		{"https://example.com/p?src=a&k=1", "", "src=b&My%20Key=1&t=1&t=2", "https://example.com/p?src=a&k=1&My%20Key=1&t=1&t=2"},
		{"https://example.com/p?a+b=1&flag", "", "a%20b=2&%66lag=3", "https://example.com/p?a+b=1&flag"},
		{"https://example.com/#a?b", "", "b=1", "https://example.com/?b=1#a?b"},
		{"https://example.com/?", "", "&a&&b=", "https://example.com/?a&b="},
		{"https://example.com/?a=1&", "", "b=%zz", "https://example.com/?a=1&b=%zz"},
		{"https://example.com/", "", QRMarker, "https://example.com/"},
		{"https://example.com/docs/?v=1#top", "/a%2Fb/", "", "https://example.com/docs/a%2Fb/?v=1#top"},
		{"https://example.com", "/@other.example", "", "https://example.com/@other.example"},
		{"https://example.com", "/é #", "a=\r\n#\x00", "https://example.com/%C3%A9%20%23?a=%0D%0A%23%00"},
	} {
		if got := forwardAll.AppendLocation(nil, c.destination, c.rest, []byte(c.query)); string(got) != c.want {
			t.Errorf("%q: got %s", c, got)
		}
	}
}

func TestOnlyWhatIsSwitchedOnIsForwarded(t *testing.T) {
	for want, options := range map[string]Options{
		"https://example.com/":     {},
		"https://example.com/a":    {ForwardPath: true},
		"https://example.com/?b=1": {ForwardQuery: true},
	} {
		if got := options.AppendLocation(nil, "https://example.com/", "/a", []byte("b=1")); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAForwardedPathCannotClimb(t *testing.T) {
	for rest, want := range map[string]bool{
		"/a/b": true, "/a..b/...": true, "/./a": true,
		"/..": false, "/a/../..": false, "/%2e%2E/a": false, "/.%2e": false, `/a\..`: false, "/..%2fa": false, "/a%5C..": false, "/..;x/a": false,
	} {
		if StaysBelow(rest) != want {
			t.Errorf("StaysBelow(%q) is not %v", rest, want)
		}
	}
}

func FuzzForwarding(f *testing.F) {
	f.Add("a/%2e/b", "src=b&%73rc=c&t=1&t=2")
	f.Add(`\@x#`, "a=#\r\n")
	f.Fuzz(func(t *testing.T, rest, query string) {
		if rest = "/" + rest; strings.Contains(rest, "?") || !StaysBelow(rest) {
			return
		}
		location := string(forwardAll.AppendLocation(nil, "https://example.com/docs/?src=a#top", rest, []byte(query)))
		if strings.ContainsFunc(location, func(r rune) bool { return r <= ' ' || r > '~' }) {
			t.Fatalf("%q is not fit for a header", location)
		}
		opened, err := whatwg.Parse(location)
		if err != nil || !strings.HasPrefix(opened.Href(false), "https://example.com/docs/") || opened.Fragment() != "top" {
			t.Fatalf("%q leads to %v, %v", location, opened, err)
		}
		if values, _ := url.ParseQuery(opened.Query()); len(query) < 5000 && strings.Join(values["src"], ",") != "a" {
			t.Fatalf("%q overrides the owner's parameter", location)
		}
	})
}
