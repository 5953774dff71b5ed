package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func loneConsole(t *testing.T) console {
	t.Parallel()
	return newConsole(t, st.Start(t, stack.Options{Edges: -1}))
}

func TestAnEmptyPasswordFileMakesNoOpenLink(t *testing.T) {
	c := loneConsole(t)
	wantFailure(t, c.command("shorten https://example.com/secret --password-file", ""), "--password-file")
	wantListed(t, c.Client, "")
}

func TestBulkRefusesALimitOfZero(t *testing.T) {
	c := loneConsole(t)
	c.write("pages.csv", "url\nhttps://example.com/a\n")
	wantFailure(t, c.command("shorten https://example.com/a --max-clicks 0"), "1 or more")
	wantFailure(t, c.command("bulk pages.csv --domain localhost --max-clicks 0"), "1 or more")
	wantListed(t, c.Client, "")
}

func TestBulkTakesNoWideRowForTheHeader(t *testing.T) {
	c := loneConsole(t)
	c.write("people.csv", "id,name\n1,Ann\n2,Bob\n3,Smith, Cy\n4,Di\n")
	said, err := c.command("bulk people.csv --domain localhost --template https://example.com/?u={1} -o -").CombinedOutput()
	if err == nil && !strings.Contains(string(said), "1,Ann,http") {
		t.Errorf("it succeeded, and Ann has no link:\n%s", said)
	}
}

func TestBulkReadsTheIDsInItsOwnFileOfRefusedRows(t *testing.T) {
	c := loneConsole(t)
	const flags = " --domain localhost --template https://example.com/{offer}?u={phone} --id-column phone"
	c.write("people.csv", "phone,offer\n+12025550100,#N/A\n")
	c.wantUnfinished("bulk people.csv"+flags, "people.refused.csv")
	c.write("mended.csv", strings.ReplaceAll(c.read("people.refused.csv"), "#N/A", "spring"))
	c.run("bulk mended.csv" + flags)
	wantWords(t, c.run("export --domain localhost"), `"external_id":"+12025550100"`, "?u=%2B12025550100")
}

func TestAMessageLeadsToNoPartOfAHostName(t *testing.T) {
	c := loneConsole(t)
	for text, part := range map[string]string{
		"Book at www.café-example.com/menu": "https://example.com/menu",
		"Book at café.example.com/menu":     "https://example.com/menu",
	} {
		m := st.Call[message](t, c.Client, "POST", "/v1/messages", st.Object{"text": text})
		if len(m.Links) > 0 && m.Links[0].URL == part {
			t.Errorf("%q became %q, which leads to %s", text, m.Text, part)
		}
	}
}

func TestAMessageKeepsAURLWithTheSignsOfItsScript(t *testing.T) {
	c := loneConsole(t)
	for _, url := range []string{
		"https://example.com/wiki/レオナルド・ダ・ヴィンチ", "https://example.com/wiki/کتاب\u200cها", "https://example.com/?max=50€&u=81",
	} {
		m := st.Call[message](t, c.Client, "POST", "/v1/messages", st.Object{"text": url})
		if m.Text != m.Links[0].ShortURL {
			t.Errorf("%q became %q, which leads to %s", url, m.Text, m.Links[0].URL)
		}
	}
}

func TestALinkWithoutItsSchemeJoinsNoWord(t *testing.T) {
	c := loneConsole(t)
	c.run("domains add go.example.org")
	if got := c.run("message --domain go.example.org --omit-scheme", "Order now.https://example.com/a"); strings.Contains(got, "now.go.example.org") {
		t.Errorf("the link is on another host: %q", got)
	}
}

func TestATextThatItsUTMRefusesMakesNoLink(t *testing.T) {
	c := loneConsole(t)
	const second = "https://example.com/b?utm_source=web"
	wantFailure(t, c.command("message --utm-source sms --campaign spring", "https://example.com/a or "+second), second)
	wantListed(t, c.Client, "")
}

func TestSomeoneWhoClickedAnotherLinkHasClickedByShortURLToo(t *testing.T) {
	c := loneConsole(t)
	st.Create(t, c.Client, st.Object{"url": "https://example.com/a", "campaign": "spring", "external_id": "ann", "clicks": 1})
	second := st.Create(t, c.Client, st.Object{"url": "https://example.com/b", "campaign": "spring", "external_id": "ann"})
	c.write("list.csv", "id,short_url\nann,"+second.ShortURL+"\n")
	byID := c.run("campaigns unclicked spring list.csv -o - --id-column id")
	if got := c.run("campaigns unclicked spring list.csv -o -"); got != byID {
		t.Errorf("got %q, and by ID %q", got, byID)
	}
}

func TestAPercentageInAWorkbookStaysOneInAMessage(t *testing.T) {
	c := loneConsole(t)
	book := excelize.NewFile()
	percent, err := book.NewStyle(&excelize.Style{NumFmt: 9})
	st.Must(t, err)
	st.Must(t, book.SetSheetRow("Sheet1", "A1", &[]any{"url", "discount"}))
	st.Must(t, book.SetSheetRow("Sheet1", "A2", &[]any{"https://example.com/a", 0.2}))
	st.Must(t, book.SetCellStyle("Sheet1", "B2", "B2", percent))
	st.Must(t, book.SaveAs(filepath.Join(c.dir, "people.xlsx")))
	c.run("bulk people.xlsx --domain localhost -o sms.csv --message", "Get {discount} off: {link}")
	wantWords(t, c.read("sms.csv"), "Get 20% off")
}

func TestABulkThatMakesNothingKeepsALinkedOutput(t *testing.T) {
	c := loneConsole(t)
	const sent = "who got which link\n"
	c.write("pages.csv", "url\nhttps://example.com/a\n")
	c.write("sent.csv", sent)
	st.Must(t, os.Symlink("sent.csv", filepath.Join(c.dir, "latest.csv")))
	c.run("bulk pages.csv --domain localhost -o latest.csv --count-only --message {link}")
	if got := c.read("sent.csv"); got != sent {
		t.Errorf("the file now holds %q", got)
	}
}

func TestRefusedRowsNeverReplaceTheOutput(t *testing.T) {
	c := loneConsole(t)
	c.write("pages.csv", "url\nhttps://example.com/a\n#N/A\n")
	wantFailure(t, c.command("bulk pages.csv --domain localhost -o out.csv --refused ./out.csv"), "same file")
	wantFailure(t, c.command("bulk pages.csv --domain localhost --refused pages.short.csv"), "same file")
}
