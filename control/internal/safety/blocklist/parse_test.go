package blocklist

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"pipit/control/internal/destination"
)

const sample = `# A list
127.0.0.1 localhost
::1 ip6-localhost ip6-loopback
0.0.0.0 one.example	Two.example. # both
three.example#why
! another comment
https://four.example/
https://shared.example/Kit/
shared.example/get?id=7&as=exe
http://192.0.2.1:8080/
https://bücher.example/é f
`

func mustParse(t *testing.T, text string) *content {
	t.Helper()
	c, err := parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func compress(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func encodings() map[string]string {
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		text, _ := unicode.UTF16(order, mark).NewEncoder().String(sample)
		return text
	}
	return map[string]string{
		"plain": sample, "crlf": strings.ReplaceAll(sample, "\n", "\r\n"), "cr": strings.ReplaceAll(sample, "\n", "\r"),
		"bom": "\ufeff" + sample, "joined": sample + "\ufeff" + sample, "gzip": compress(sample),
		"utf-16le": utf16(unicode.LittleEndian, unicode.UseBOM), "utf-16be": utf16(unicode.BigEndian, unicode.UseBOM),
		"unmarked utf-16": utf16(unicode.LittleEndian, unicode.IgnoreBOM),
	}
}

func TestEveryEncodingGivesTheSameEntries(t *testing.T) {
	want := mustParse(t, sample).sum
	for name, text := range encodings() {
		if c := mustParse(t, text); c.sum != want || c.count != 8 || c.skipped != 0 {
			t.Errorf("%s: %d entries, %d skipped, sum %x", name, c.count, c.skipped, c.sum)
		}
	}
}

func TestRespellingAURLDoesNotEvadeItsEntry(t *testing.T) {
	lists := &Lists{sources: []*source{{name: "sample"}}}
	lists.sources[0].content.Store(mustParse(t, sample))
	for raw, want := range map[string]bool{
		"ftp://WWW.two.example./x": true, "http://a.four.example:81/x": true, "http://localhost/": false,
		"http://shared.example/kit": true, "https://SHARED.example.:8443//%4b%2569t/a?b": true,
		"https://shared.example/a/%2e%2e%2fkit": true, "https://shared.example/kitchen": false, "https://shared.example/": false,
		"https://shared.example/get?as=EXE&x=1&id=%37": true, "https://shared.example/get?id=70&as=exe": false,
		"https://shared.example/get": false, "https://3221225985:8080/x": true, "http://192.0.2.1/": false,
		"http://xn--bcher-kva.example/%C3%89%20f": true, "mailto:a@b.example": false,
	} {
		u, err := destination.Parse(raw)
		if err != nil {
			t.Fatal(err)
		}
		if reason, ok := lists.Match(u.Host, u.Port, u.Path, u.Query); ok != want {
			t.Errorf("%s: %q, %t", raw, reason, ok)
		}
	}
}

func TestAStrayLineIsSkippedAndCounted(t *testing.T) {
	for _, line := range []string{"link", "192.0.2.0/24", "||a.example^", "me@a.example", "a.example is bad", "a.example/" + strings.Repeat("x", MaxLineBytes)} {
		if c := mustParse(t, "ok.example\r\n"+line); c.count != 1 || c.skipped != 1 || c.firstSkipped != 2 {
			t.Errorf("%.30q: %d entries, %d skipped from line %d", line, c.count, c.skipped, c.firstSkipped)
		}
	}
}

func TestWhatIsNotAListIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"<!doctype html>\na.example": "web page", "# x\nToo many requests": "line 2", compress(sample)[:40]: "decompressing",
	} {
		if _, err := parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
	if _, err := decode([]byte(compress(strings.Repeat("\n", 1<<20+1))), 1<<20); err == nil || !strings.Contains(err.Error(), "larger than 1 MiB") {
		t.Errorf("past the limit: %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range encodings() {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := parse(data)
		if err != nil {
			return
		}
		count := c.hosts.Len()
		for host := range c.hosts.set {
			if entry, _ := c.hosts.Match(host); entry != host || host == "" {
				t.Errorf("the host %q matches %q", host, entry)
			}
		}
		for key, pages := range c.pages {
			count += len(pages)
			for _, page := range pages {
				if _, ok := c.page(key, page); !ok || canonicalHost(page.host) != page.host {
					t.Errorf("%q does not match itself", page)
				}
			}
		}
		if count != c.count {
			t.Errorf("counted %d of %d entries", c.count, count)
		}
	})
}
