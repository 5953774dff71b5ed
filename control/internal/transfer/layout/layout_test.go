package layout

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pipit/control/internal/transfer/table"
)

func read(t testing.TB, content string, options Options) (records []Record, info Info, err error) {
	t.Helper()
	file, err := Open(strings.NewReader(content), options)
	if err != nil {
		return nil, info, err
	}
	defer file.Close()
	for {
		record, err := file.Next()
		if errors.Is(err, io.EOF) {
			return records, file.Info(), nil
		} else if err != nil {
			return nil, info, err
		}
		records = append(records, record)
	}
}

// brief spells a record with only the fields that it has.
func brief(r Record) string {
	if r.Root {
		return fmt.Sprintf("root of %s: %s", r.Domain.Name, r.Domain.RootURL)
	}
	if r.Link == nil {
		return fmt.Sprintf("line %d: %v", r.Line, r.Fault)
	}
	l := r.Link
	parts := []string{l.Domain + "/" + l.Code, l.URL, l.Title, strings.Join(l.Tags, "+"), formatTime(l.CreatedAt)}
	if l.Clicks > 0 {
		parts = append(parts, fmt.Sprint(l.Clicks))
	}
	if l.Disabled {
		parts = append(parts, "disabled")
	}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " ")
}

func wantRecords(t *testing.T, content string, options Options, want ...string) Info {
	t.Helper()
	records, info, err := read(t, content, options)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, record := range records {
		got = append(got, brief(record))
	}
	if !slices.EqualFunc(got, want, func(got, want string) bool {
		start, open := strings.CutSuffix(want, "…")
		return got == want || open && strings.HasPrefix(got, start)
	}) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	return info
}

func wantFailure(t *testing.T, content string, options Options, part string) {
	t.Helper()
	if _, _, err := read(t, content, options); err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

const (
	target = "https://example.com/t?q=a+b%2f"
	when   = "2022-05-06T07:08:09Z"
)

var samples = map[string]struct {
	content string
	want    []string
}{
	"Shlink": {
		"createdAt,domain,shortCode,shortUrl,longUrl,title,tags,visits\n" +
			"2022-05-06T09:08:09+02:00,DEFAULT,Tea,https://go.example/Tea," + target + ",Thé,\"a, b|c\",41\n",
		[]string{"go.example/Tea " + target + " Thé a, b+c " + when + " 41"},
	},
	"Dub": {
		"Short link,Destination URL,Clicks,Created at,Tags,Archived\nhttps://Go.example/caf%C3%A9," + target + ",41," + when + ",\"a, b\",true\n",
		[]string{"go.example/café " + target + " a+b " + when + " 41"},
	},
	"Bitly": {
		"Link,Custom Link,Date created,Title,Destination URL,Engagements,Status\n" +
			"go.example/Tea,\"go.example/Tea, b.example/green\",2022-05-06T07:08:09+0000,Thé," + target + ",41,Active\n",
		[]string{"go.example/Tea " + target + " Thé " + when + " 41", "b.example/green " + target + " Thé " + when},
	},
	"Rebrandly": {
		"id,createdAt,shortUrl,domain,slashtag,destination\n9," + when + ",go.example/Tea,go.example,Tea," + target + "\n",
		[]string{"go.example/Tea " + target + " " + when},
	},
	"YOURLS": {
		"keyword,url,title,timestamp,ip,clicks\nTea," + target + ",\"Green\r\ntea\",2022-05-06 07:08:09,192.0.2.9,41\n",
		[]string{"/Tea " + target + " Green tea " + when + " 41"},
	},
	"YOURLS plugin": {"source,target,hits\n/Tea/," + target + ",41\n", []string{"/Tea " + target + " 41"}},
	"Sink": {
		"{\n \"version\": \"1.0\",\n \"links\": [\n  {\"slug\": \"Tea\", \"url\": \"" + target + "\", \"comment\": \"a ] \\\" b\",\n \"createdAt\": 1651820889}]}",
		[]string{"/Tea " + target + " a ] \" b " + when},
	},
	"JSON":  {`[{"url":"` + target + `","key":"Tea","tags":[{"name":"a,b"}]}, 7]`, []string{"/Tea " + target + " a,b", "line 1: the entry is a JSON number…"}},
	"table": {"Quelle;Webseite;Source\nZeitung;" + target + ";print\n", []string{"/ " + target}},
}

func TestEachLayoutGivesItsLinks(t *testing.T) {
	for name, sample := range samples {
		t.Run(name, func(t *testing.T) {
			if info := wantRecords(t, sample.content, Options{}, sample.want...); info.Layout != name {
				t.Errorf("recognised as %s", info.Layout)
			}
		})
	}
}

func TestHeadersMatchLooselyAndTheRestIsReported(t *testing.T) {
	info := wantRecords(t, "Notes, CLICKS ,Long_URL,Back-half\nx,\"1,234\","+target+",Tea\n", Options{}, "/Tea "+target+" 1234")
	if !slices.Equal(info.Ignored, []string{"Notes"}) || info.Columns["code"] != "Back-half" {
		t.Errorf("got %+v", info)
	}
}

func TestEveryColumnThatDisablesIsReported(t *testing.T) {
	info := wantRecords(t, "url,deleted_at,deleted\n"+target+",,yes\n", Options{}, "/ "+target+" disabled")
	if got := info.Columns["disabled"]; got != "deleted_at, deleted" {
		t.Errorf("got %q", got)
	}
}

func TestAmbiguousColumnsNeedAFlag(t *testing.T) {
	const two = "Kurz,Alt,Neu\nTea,https://example.com/old," + target + "\n"
	wantFailure(t, two, Options{}, "--url-column")
	wantRecords(t, two, Options{URLColumn: "neu", CodeColumn: "1"}, "/Tea "+target)
	wantFailure(t, two, Options{URLColumn: "Ziel"}, `no column is named "Ziel"`)
	wantFailure(t, "name,age\nAnn,7\n", Options{}, "no column of destinations")
	wantFailure(t, "url,URL\na,b\n", Options{}, "both named")
}

func TestOneDateSettlesTheOrderOfTheOthers(t *testing.T) {
	const first = "url,created\nx,01/02/2024\n"
	wantFailure(t, first, Options{}, `line 2: created: "01/02/2024" may have the day or the month first`)
	wantFailure(t, first+"y,13/02/2024\nz,02/13/2024\n", Options{}, "--date-order")
	wantRecords(t, first+"y,13/02/2024\n", Options{}, "/ x 2024-02-01T00:00:00Z", "/ y 2024-02-13T00:00:00Z")
	wantRecords(t, first, Options{Dates: table.Dates{Order: table.MonthFirst}}, "/ x 2024-01-02T00:00:00Z")
}

func TestABadValueRefusesItsRowAlone(t *testing.T) {
	wantRecords(t, "short url,code,url,clicks,created\n"+
		",a,x,many,\n,b,x,,soon\n,c,,,\ngo.example/007,7,x,,\nhttps://go.example/,,x,,\n,f,x,n/a,-\n", Options{},
		"/a x", `line 3: created: "soon" is not a date…`, "line 4: url: is empty",
		`line 5: code: "7" is not the code of the short URL…`, "root of go.example: x", "/f x")
	wantRecords(t, "{\"url\":\"x\"}\r\n\r\n{\"url\":\n{\"url\":\"y\"}", Options{}, "/ x", "line 3: the entry is not valid…", "/ y")
}

func TestAClosedLinkIsNotOpenedToEveryone(t *testing.T) {
	wantRecords(t, "code,url,status,password\na,x,Deactivated,\nb,x,,hunter2\nc,x,Active,false\n", Options{}, "/a x disabled", "/b x disabled", "/c x")
}

func TestPartOfAJSONFileIsNotTakenForAll(t *testing.T) {
	wantFailure(t, `{"links":[{"url":"x"},{"url":"y"`, Options{}, "cut short")
	wantFailure(t, `{"links":[{"url":"x"}]}`+"\n"+`{"links":[{"url":"y"}]}`, Options{}, "more JSON follows")
	records, _, err := read(t, `{"links":[{"url":"x"}],"list_complete":false}`, Options{})
	if err != nil || len(records) != 2 || !strings.Contains(records[1].Note, "one page") {
		t.Errorf("got %v and %v", records, err)
	}
}

func FuzzOpen(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.content)
	}
	f.Add(export)
	f.Fuzz(func(t *testing.T, content string) {
		records, _, _ := read(t, content, Options{})
		line := 1
		for _, record := range records {
			if record.Line < line || record.Fault != nil && record.Link != nil {
				t.Fatalf("after line %d comes %+v", line, record)
			}
			line = record.Line
		}
	})
}
