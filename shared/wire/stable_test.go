package wire

import (
	"encoding/hex"
	"strings"
	"testing"

	"pipit/shared/linkkey"
)

// These bytes lie in Redis, Postgres and spools, and pass between builds during
// an upgrade. A change to them needs a new format version.
func TestEncodingsAreStable(t *testing.T) {
	const (
		cursor = "fffffffffffffffe 0000000000000003 0000000000000004 0000000000000005"
		link   = "01 0000000000000001 00000003 0000000000000002 01 04 03753a78 00"
		key    = "ac02 02c3a9"
		domain = `{"id":1,"version":2,"name":"a.b","root_url":"u:r"}`
		chunk  = "14 04 c0000201 01 0161 12" + "42726f777365722f31" + "00 00 00 044445 00" +
			"01 08 20010db8000000000000000000000001 01 0162 130a 00 00 00 00 00"
	)
	text := func(s string) string { return hex.EncodeToString([]byte(s)) }
	changes := "01 01" + key + "02 01 32" + text(domain)
	for name, c := range map[string]struct {
		got  []byte
		want string
	}{
		"link": {plainLink.Append(nil), link},
		"link with behaviour": {richLink.Append(nil), "01 ffffffffffffffff 00000007 0000010000000000 02 ac02 14" + text("https://example.com/") + "8401" +
			text(`{"expires_at":"2030-01-02T03:04:05Z","max_clicks":5,"forward_query":true,"rules":[{"country":["DE"],"block":true}],"protected":true}`)},
		"links":       {AppendLinks(nil, []Link{plainLink}), "01 01" + link},
		"keys":        {AppendKeys(nil, []linkkey.Key{exampleKey}), "01 01" + key},
		"cursor":      {exampleCursor.Append(nil), cursor},
		"cursor text": {[]byte(exampleCursor.String()), text("1-" + strings.ReplaceAll(cursor, " ", ""))},
		"changes":     {exampleChanges.Append(nil), changes},
		"event frame": {exampleFrames[0].Append(nil), "45 00000064" + cursor + "0000000000000006" + changes},
		"head frame":  {exampleFrames[1].Append(nil), "48 00000020" + cursor},
		"reset frame": {exampleFrames[2].Append(nil), "52 0000008e" + text(`{"cursor":"`+exampleCursor.String()+`","domains":[`+domain+`]}`)},
		"batch":       {exampleBatch(), text("PIPC") + "01 00000054 9c9329f3 0000000000000001 0000000000000002 0000000000000003 02 01 0405 01 36" + chunk},
	} {
		if got, want := hex.EncodeToString(c.got), strings.ReplaceAll(c.want, " ", ""); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}
