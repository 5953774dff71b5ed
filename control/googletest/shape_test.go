package googletest

import (
	"net/http"
	"strings"
	"testing"
)

func TestOnlyThePublishedShapeIsAccepted(t *testing.T) {
	server := New("k")
	defer server.Close()
	const (
		find, search = "/v4/threatMatches:find?key=k", "/v1/uris:search?threatTypes=MALWARE&uri=http://a.example/"
		entry        = `{"url":"http://a.example/"}`
		body         = `{"client":{"clientId":"c"},"threatInfo":{"threatTypes":["MALWARE"],"platformTypes":["LINUX"],
			"threatEntryTypes":["URL"],"threatEntries":[` + entry + `]}}`
	)
	for i, test := range []struct {
		method, path, body string
		want               int
	}{
		{"POST", find, body, 200},
		{"GET", find, "", 405},
		{"POST", find, strings.Replace(body, "LINUX", "PLAN9", 1), 400},
		{"POST", find, strings.Replace(body, `"url"`, `"uri"`, 1), 400},
		{"POST", find, strings.Replace(body, entry, strings.Repeat(entry+",", 500)+entry, 1), 400},
		{"GET", search + "&key=k", "", 200},
		{"GET", "/v5/urls:search?key=k" + strings.Repeat("&urls=a.example", 50), "", 200},
		{"GET", "/v5/urls:search?key=k" + strings.Repeat("&urls=a.example", 51), "", 400},
		{"GET", "/v5/urls:search?key=k&urls=a.example&alt=json", "", 400},
		{"GET", search, "", 403},
		{"GET", search + "&key=other", "", 400},
		{"GET", search + "&key=k&uri=http://b.example/", "", 400},
	} {
		request, _ := http.NewRequestWithContext(t.Context(), test.method, server.URL+test.path, strings.NewReader(test.body))
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if _ = response.Body.Close(); response.StatusCode != test.want {
			t.Errorf("request %d: %d, want %d", i, response.StatusCode, test.want)
		}
	}
}
