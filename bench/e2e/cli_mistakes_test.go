package e2e

import (
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestMistakesInFlagsTextsAndLists(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{Edges: -1})
	for name, run := range map[string]func(*testing.T, console){
		"an empty guard makes no open link":     emptyGuardsMakeNoOpenLink,
		"refused rows never replace the output": refusedRowsSpareTheOutput,
		"a short URL stands for its recipient":  shortURLsStandForRecipients,
	} {
		t.Run(name, func(t *testing.T) { run(t, newConsole(t, s)) })
	}
}

func emptyGuardsMakeNoOpenLink(t *testing.T, c console) {
	c.write("pages.csv", "url\nhttps://example.com/a\n")
	wantFailure(t, c.command("shorten https://example.com/secret --password-file", ""), "--password-file")
	wantFailure(t, c.command("bulk pages.csv --domain localhost --max-clicks 0"), "1 or more")
	wantListed(t, c.Client, "")
}

func refusedRowsSpareTheOutput(t *testing.T, c console) {
	c.write("pages.csv", "url\nhttps://example.com/a\n#N/A\n")
	for _, flags := range []string{
		"-o out.csv --refused ./out.csv", "--refused pages.short.csv", "-o pages.refused.csv", "-o /dev/stdout --refused -",
	} {
		wantFailure(t, c.command("bulk pages.csv --domain localhost "+flags), "same file")
	}
	wantListed(t, c.Client, "")
	c.write("one.csv", "url\nhttps://example.com/a\n")
	if got := c.run("bulk one.csv --domain localhost -o /dev/stdout"); strings.Count(got, "\n") != 2 {
		t.Errorf("standard output has %q, want the header and one row", got)
	}
}

func shortURLsStandForRecipients(t *testing.T, c console) {
	link := func(id string, clicks int) string {
		draft := st.Object{"url": "https://example.com/", "campaign": "spring", "external_id": id, "clicks": clicks}
		return st.Create(t, c.Client, draft).ShortURL + "\n"
	}
	ann, others := link("ann", 0), link("bob", 0)+link("", 0)
	link("ann", 1)
	link("", 1)
	got := st.Do(t, c.Client, "POST", "/v1/campaigns/spring/unclicked", "short_url\n"+ann+others)
	if want := "short_url\n" + others; got.Body != want {
		t.Errorf("got %q, want %q", got.Body, want)
	}
}
