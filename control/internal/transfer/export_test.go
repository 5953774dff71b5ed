package transfer

import (
	"io"
	"strings"
	"testing"
)

const stream = `{"pipit_export":1}
{"type":"link","short_url":"https://go.example/a","domain":"go.example","code":"a","url":"https://example.com/","title":"=1+1","tags":["x","y"],"clicks":3}
{"type":"link","short_url":"https://go.example/b","domain":"go.example","code":"b","deleted":true}
{"type":"end","links":2}
`

func TestExportInEachFormat(t *testing.T) {
	for asCSV, want := range map[bool]string{
		false: stream,
		true: "\ufeffshort_url,domain,code,url,title,tags,campaign,external_id,status,created_at,expires_at,clicks\r\n" +
			"https://go.example/a,go.example,a,https://example.com/,'=1+1,x|y,,,active,,,3\r\n",
	} {
		var out strings.Builder
		if _, err := (Export{Stream: strings.NewReader(stream), Out: &out, CSV: asCSV}).Do(); err != nil || out.String() != want {
			t.Errorf("got %q (%v), want %q", &out, err, want)
		}
	}
}

func TestAnExportCutAnywhereIsAnError(t *testing.T) {
	for end := range len(stream) - 1 {
		if _, err := (Export{Stream: strings.NewReader(stream[:end]), Out: io.Discard}).Do(); err == nil {
			t.Fatalf("%q passed as whole", stream[:end])
		}
	}
}
