package googletest

import (
	"net/http"
	"strings"
	"testing"
)

func TestOnlyThePublishedShapeIsAccepted(t *testing.T) {
	server := New("k")
	defer server.Close()
	const search = "/v1/uris:search?threatTypes=MALWARE&uri=http://a.example/"
	for i, test := range []struct {
		path string
		want int
	}{
		{search + "&key=k", 200},
		{"/v5/urls:search?key=k" + strings.Repeat("&urls=a.example", 50), 200},
		{"/v5/urls:search?key=k" + strings.Repeat("&urls=a.example", 51), 400},
		{"/v5/urls:search?key=k&urls=a.example&alt=json", 400},
		{search, 403},
		{search + "&key=other", 400},
		{search + "&key=k&uri=http://b.example/", 400},
	} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+test.path, nil)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if _ = response.Body.Close(); response.StatusCode != test.want {
			t.Errorf("request %d: %d, want %d", i, response.StatusCode, test.want)
		}
	}
}
