package e2e

import (
	"encoding/csv"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestMessagesAndPrint(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	for name, run := range map[string]func(*testing.T, *stack.Stack){
		"a text's URLs are shortened":          textsAreShortened,
		"a refused text makes no link":         refusedTextsMakeNothing,
		"codes have a length and a prefix":     codesHaveAShape,
		"a list gets messages after a warning": listsGetMessages,
		"a message survives its file":          messagesSurviveTheirFile,
		"both markers count and stay behind":   scansCount,
		"a campaign is printed":                campaignsArePrinted,
	} {
		t.Run(name, func(t *testing.T) { run(t, s) })
	}
	t.Run("an older edge keeps the old marker", func(t *testing.T) { olderEdgesKeepTheOldMarker(t, s) })
}

type message struct {
	Text, Encoding string
	Links          []stack.Link
	Segments       int
	Before         int      `json:"segments_before"`
	Forces         []string `json:"forces_ucs2"`
}

func textsAreShortened(t *testing.T, s *stack.Stack) {
	c := newConsole(t, s)
	long := "https://example.com/offer?u=" + strings.Repeat("7", 100)
	short := st.Create(t, c.Client, st.Object{"url": "https://example.com/stop"}).ShortURL
	text := "Zoë: " + long + ".\r\n(www.example.com/b), " + long + "! " + short
	request := st.Object{"text": text, "campaign": "texts", "max_clicks": 5}
	m := st.Call[message](t, c.Client, "POST", "/v1/messages", request, "Idempotency-Key", "one")
	if len(m.Links) != 2 {
		t.Fatalf("got %+v", m)
	}
	want := strings.NewReplacer(long, m.Links[0].ShortURL, "www.example.com/b", m.Links[1].ShortURL).Replace(text)
	if m.Text != want || m.Encoding != "ucs2" || m.Before != 5 || m.Segments != 2 || strings.Join(m.Forces, "") != "ë" {
		t.Errorf("got %+v, want %q", m, want)
	}
	wantRedirect(t, st.Visit(t, s.Edges[0], "/"+m.Links[0].Code+"."), long)
	if again := st.Call[message](t, c.Client, "POST", "/v1/messages", request, "Idempotency-Key", "one"); again.Text != m.Text {
		t.Errorf("a repeat gave %q", again.Text)
	}

	piped := c.command("message - --omit-scheme --code-prefix ACME")
	piped.Stdin = strings.NewReader("5€ off: " + long + "\n")
	if got := outputOf(t, piped); !regexp.MustCompile(`^5€ off: [a-z0-9.:]+/ACME/\w{7}\n$`).MatchString(got) {
		t.Errorf("the command printed %q", got)
	}
	wantFields(t, c.object("message", "No link, 5€"), `"links": [], "encoding": "gsm7", "length": 12, "takes_two": ["€"], "forces_ucs2": []`)
}

func refusedTextsMakeNothing(t *testing.T, s *stack.Stack) {
	w := newTenant(t, s)
	st.Call[st.Object](t, w.Client, "PUT", "/v1/policy", st.Object{"blocked_hosts": []string{"bad.example"}})
	const two = "https://example.com/a https://example.com/b "
	for _, c := range []struct {
		body         st.Object
		field, words string
	}{
		{st.Object{"text": two + "https://bad.example/x"}, "text", "https://bad.example/x"},
		{st.Object{"text": two + "example.com/c?utm_source=web", "utm": st.Object{"source": "sms"}}, "utm.source", "/c?utm_source=web"},
		{st.Object{"text": two + "example.com/c?pipit_id=1", "track_conversions": true}, "text", "/c?pipit_id=1"},
		{st.Object{"text": two, "code": "one"}, "code", "2 URLs"},
		{st.Object{"text": two, "code_prefix": "a b"}, "code_prefix", "ASCII"},
		{st.Object{"text": " "}, "text", "required"},
		{st.Object{"text": strings.Repeat("a", 10_001)}, "text", "limit"},
	} {
		wantFault(t, st.Do(t, w.Client, "POST", "/v1/messages", c.body), c.field, c.words)
	}
	wantListed(t, w.Client, "")
}

func codesHaveAShape(t *testing.T, s *stack.Stack) {
	c := newConsole(t, s)
	c.run("domains add shape.example --case-insensitive --code-length 4")
	st.Do(t, c.Client, "POST", "/v1/links/bulk?dry_run=true", `{"url": "https://example.com/", "domain": "shape.example"}`)
	wantWords(t, c.run("domains codes shape.example"), "1,679")
	shorten := func(flags, want string) (code string) {
		t.Helper()
		code = c.object("shorten https://example.com/shape --domain shape.example " + flags)["code"].(string)
		if !regexp.MustCompile("^" + want + "$").MatchString(code) {
			t.Errorf("%s gave the code %s, want %s", flags, code, want)
		}
		wantRedirect(t, st.Visit(t, s.Edges[0], "/"+code, "Host", "shape.example"), "https://example.com/shape")
		return code
	}
	shorten("", `\w{4}`)
	shorten("--code-prefix ACME/", shorten("--code-prefix ACME", `ACME/\w{4}`))
	shorten("--code-prefix sms- --code-length 6", `sms-\w{6}`)
	shorten("--code-prefix ACME --code sale", `ACME/sale`)
	shorten("--code-prefix ACME --code-style random", `ACME/\w{25}`)
	wantWords(t, c.run("export --domain shape.example"), `"code_length":4`)
	c.run("domains set shape.example --unset code-length")
	shorten("--no-reuse", `\w{7}`)
	wantFailure(t, c.command("domains set shape.example --code-length 3"), "from 4 to 10")
	wantFailure(t, c.command("shorten example.com --code-prefix a/../b"), "code_prefix")
	wantFailure(t, c.command("shorten example.com --code-prefix a/b/c/d --forward-path"), "slashes")
}

const offer = "Hi {name}, your spring offer ends on Sunday night: {link}"

func listsGetMessages(t *testing.T, s *stack.Stack) {
	c := newConsole(t, s)
	c.run("domains add list.example --code-length 5")
	c.write("people.csv", "id,name\n1,Ann\n2,Zoë\n3,Rene\u0301\n4,"+strings.Repeat("n", 100)+"\n5,\n6,#N/A\n")
	const bulk = "bulk people.csv --template https://example.com/?u={id} --domain list.example --code-prefix ACME --omit-scheme"
	warnings := []string{"2 of 5 messages", "not 160: 1.", "any encoding: 1.", "ë in 1", "line 3: 2 segments: 71 places", "line 6: name is empty", "line 7: name: is the spreadsheet error"}
	wantWords(t, c.run(bulk+" --count-only --message", offer), warnings...)
	wantListed(t, c.Client, "")

	wantFailure(t, c.command(bulk+" -o - --message", "Hi {name}"), "needs {link}")
	wantFailure(t, c.command(bulk+" -o - --message", "{nom} {link}"), "--message", "nom")
	said, err := c.command(bulk+" -o out.csv --message", offer).CombinedOutput()
	if wantWords(t, string(said), append(warnings, "before any link is made", "1 row got a link and no message")...); err == nil {
		t.Error("a row with no message was no failure")
	}
	rows, err := csv.NewReader(strings.NewReader(c.read("out.csv"))).ReadAll()
	st.Must(t, err)
	var segments []string
	for _, row := range rows {
		segments = append(segments, row[4])
	}
	link := strings.TrimPrefix(rows[2][2], "http://")
	if want := strings.NewReplacer("{name}", "Zoë", "{link}", link).Replace(offer); rows[2][3] != want || strings.Join(segments, " ") != "segments 1 2 1 2 1 " {
		t.Errorf("got %q", rows)
	}
	wantRedirect(t, st.Visit(t, s.Edges[0], strings.TrimPrefix(link, "list.example"), "Host", "list.example"), "https://example.com/?u=2")
	reworded, _ := c.command(bulk+" -o - --message", "Sale! {link}").Output()
	wantWords(t, string(reworded), "Sale! "+link+",1")
}

func messagesSurviveTheirFile(t *testing.T, s *stack.Stack) {
	c := newConsole(t, s)
	c.write("old.csv", "name,url,message\nJos\xe9,https://example.com/,x\n")
	wantFailure(t, c.command("bulk old.csv --domain localhost --message {link}"), "--message-column")
	const bulk = "bulk old.csv --encoding windows-1252 --domain localhost --message-column sms"
	wantFailure(t, c.command(bulk+" --message", "🎉 {link}"), "🎉", "encoding")
	wantFailure(t, c.command(bulk+" --message", "=1 {link}"), "formula")
	c.run(bulk+" -o once.xlsx --message", "=1 {name}\n{link}")
	c.run("bulk once.xlsx -o twice.xlsx --domain localhost --url-column url --out-column again --message-column next --message", "<{name}> & {link}")
	book, err := excelize.OpenFile(filepath.Join(c.dir, "twice.xlsx"))
	st.Must(t, err)
	defer book.Close()
	rows, err := book.GetRows(book.GetSheetName(0))
	st.Must(t, err)
	if got := rows[1]; strings.Join(rows[0][3:], " ") != "short_url sms sms_segments again next next_segments" ||
		got[4] != "=1 José\n"+got[3] || got[7] != "<José> & "+got[6] || got[8] != "1" {
		t.Errorf("got %q", rows)
	}
}
