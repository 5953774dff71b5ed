package layout

import (
	"strings"
	"testing"
	"time"

	"pipit/control/internal/links"
)

func onlyLink(t *testing.T, content string, options Options) Record {
	t.Helper()
	records, _, err := read(t, content, options)
	if err != nil || len(records) != 1 || records[0].Link == nil {
		t.Fatalf("%s gave %+v and %v", content, records, err)
	}
	return records[0]
}

func TestALinkKeepsItsState(t *testing.T) {
	const shortIO, shlink = `{"originalURL":"x","path":"a",`, `{"shortCode":"a","shortUrl":"/a","longUrl":"x",`
	for want, files := range map[string][]string{
		links.StatusDisabled: {
			"url,Has password\nx,yes", "url,password,protected\nx,,1", "url,deleted_at\nx,2024-01-05",
			"url,Active\nx,no", "url,is_enabled\nx,", "url,status\nx,Suspended", "url,status\nx,protected", "url,expired\nx,TRUE",
			"url,status,expires\nx,expired,2999-01-01", "url,clicks,max clicks\nx,many,5",
			"url,clicks,max clicks\nx,NaN,5", shortIO + `"hasPassword":true}`, shortIO + `"clicksLimit":5}`,
		},
		links.StatusExpired: {
			"url,Expiry date\nx,2020-01-05", "url,expires,valid until\nx,,2020-01-05",
			shortIO + `"expiresAt":null,"ttl":"2020-01-05T00:00:00Z"}`, shlink + `"meta":{"validUntil":"2020-01-05"}}`,
		},
		links.StatusUsedUp: {shlink + `"meta":{"maxVisits":2},"visitsSummary":{"total":2}}`},
		links.StatusActive: {
			"url,deleted_at,Active,Kennwort,Banner,Clock\nx,NULL,yes,,top,9", "url,max clicks\nx,1",
			shortIO + `"hasPassword":false,"archived":true}`, shlink + `"meta":{"validUntil":null,"maxVisits":null}}`,
		},
	} {
		for _, file := range files {
			if got := Status(onlyLink(t, file, Options{}).Link, time.Now()); got != want {
				t.Errorf("%s: the link is %s, want %s", file, got, want)
			}
		}
	}
}

func TestAColumnThatMayCloseALinkStopsTheFile(t *testing.T) {
	for column, file := range map[string]string{
		"Kennwort":    "url,Kennwort\nx,\ny,abc",
		"Uses left":   "url,Uses left\nx,0",
		"Status":      "url,Status\nx,draft",
		"Remark":      "url,Remark\nx,Deleted",
		"extra":       "url,extra\nx,\"{\"\"pin\"\":12}\"",
		"2":           "https://example.com/a,expired\nhttps://example.com/b,",
		"access":      `{"url":"x","access":{"for":"staff"}}`,
		"a.b.oneTime": `{"url":"x","a":[{"b":{"oneTime":true}}]}`,
	} {
		wantFailure(t, file, Options{}, `the column "`+column+`" may say`)
		wantFailure(t, file, Options{}, "--closed-column")
		if _, _, err := read(t, file, Options{Answers: Answers{Ignore: []string{column}}}); err != nil {
			t.Errorf("with %s ignored: %v", column, err)
		}
	}
}

func TestAnswersSayWhatAColumnMeans(t *testing.T) {
	const file = "code,url,PIN,Phase,Ends,Cap\na,x,,Live,2030-01-05,3\nb,x,12,live,,\nc,x,,draft,,"
	options := Options{Answers: Answers{
		Closed: []string{"pin"}, OpenIf: []string{"Phase=live"}, Expiry: []string{"Ends"}, Limit: "6",
	}}
	wantRecords(t, file, options, "/a x", "/b x disabled", "/c x disabled")
	records, _, _ := read(t, file, options)
	if link := records[0].Link; link.MaxClicks != 3 || formatTime(link.ExpiresAt) != "2030-01-05T00:00:00Z" {
		t.Errorf("got %+v", link)
	}
	wantFailure(t, `{"url":"x"}`, Options{Answers: Answers{Closed: []string{"pni"}}}, `no entry has a key named "pni"`)
}

func TestCodesAreNotReplacedUnasked(t *testing.T) {
	const a, b = "https://example.com/a", "https://example.com/b"
	for _, delimiter := range []string{",", ";", "\t"} {
		ragged := strings.ReplaceAll(a+",tea\n\n"+b+",\n"+b+",pot,Pot\n", ",", delimiter)
		wantFailure(t, ragged, Options{}, `the column "2" may hold codes`)
		wantRecords(t, ragged, Options{CodeColumn: "2"}, "/tea "+a, "/ "+b, "/pot "+b)
	}
	wantFailure(t, a+",tea\n"+b+"\n", Options{}, "--delimiter")
	wantFailure(t, a+",tea\n", Options{}, "--delimiter")
	wantFailure(t, "Our links\n"+a+",tea\n"+b+",\n", Options{}, "--delimiter")
	wantRecords(t, "```csv\n"+a+",tea\n"+b+",pot,\n```", Options{CodeColumn: "2"}, "/tea "+a, "/pot "+b)
	wantFailure(t, "url,Short name\nx,tea", Options{}, "--code-column")
	wantFailure(t, `{"url":"x","name":"tea"}`, Options{CodeColumn: "nmae"}, "no entry has")
	wantRecords(t, "code,short url,url\nth%C3%A9,go.example/thé,x\nr&d+,,x\n/,go.example/,x", Options{},
		"go.example/thé x", "/r&d+ x", "root of go.example: x")
	wantRecords(t, "short url,url,password\nhttps://go.example,x,abc", Options{},
		"line 2: this root link is protected…")
}

func TestABadCountCostsOnlyTheCount(t *testing.T) {
	for _, count := range []string{"1.2K", "-4", "9999999999999"} {
		record := onlyLink(t, "url,clicks\nx,"+count, Options{})
		if record.Link.Clicks != 0 || record.Link.Disabled || !strings.Contains(record.Note, count) {
			t.Errorf("got %+v", record)
		}
	}
}

func TestDatabaseExports(t *testing.T) {
	const start = `[{"type":"header","version":"5.2.1"},{"type":"database","name":"y"},
{"type":"table","name":"y_empty","data":[]},{"type":"table","name":"y_url","database":"y","data":
[{"keyword":"tea","url":"x","title":null,"clicks":"4"}]}`
	wantRecords(t, start+"]", Options{}, "/tea x 4")
	wantRecords(t, start+`,{"type":"table","name":"y_log","data":[{"ip":"a"},{"ip":"b"}]}]`, Options{},
		"/tea x 4", "line 3: <nil>")
	wantFailure(t, start+`,{"type":"table","name":"y_expiry","data":[{"click":"1"}]}]`, Options{}, `"y_expiry" may say`)
	wantFailure(t, start, Options{}, "cut short")
	wantFailure(t, "-- MySQL dump\n/*!40101 SET x=1 */;\nDROP TABLE IF EXISTS `y_url`;", Options{}, "is an SQL dump")
}
