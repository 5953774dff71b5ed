package client

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
)

// A proxy that sends http on to https mostly does so with a 301, after which a request is repeated as a GET.
func TestAWriteThatIsRedirectedIsDoneOrFails(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		first, rest, _ := strings.Cut(r.URL.Path[1:], "/")
		if status, err := strconv.Atoi(first); err == nil {
			http.Redirect(w, r, "/"+rest, status)
			return
		}
		_, _ = io.WriteString(w, `{}`)
	}))
	defer server.Close()
	for status, keepsMethod := range map[string]bool{"301": false, "302": false, "307": true, "308": true} {
		pipit, err := New(server.URL+"/"+status, "key")
		if err != nil {
			t.Fatal(err)
		}
		ctx, link := t.Context(), Ref{Code: "sale"}
		if _, err := pipit.Link(ctx, link); err != nil {
			t.Errorf("a read through a %s: %v", status, err)
		}
		_, createErr := pipit.CreateLink(ctx, Draft{URL: "https://example.com/"})
		_, editErr := pipit.EditLink(ctx, link, Patch{"disabled": true})
		for _, err := range []error{createErr, editErr, pipit.DeleteLink(ctx, link)} {
			if keepsMethod != (err == nil) {
				t.Errorf("a write through a %s gave %v", status, err)
			}
		}
	}
}
