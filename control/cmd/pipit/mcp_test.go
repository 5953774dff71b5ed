package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestTheKeyOfMCPFollowsNoRedirectToAnotherHost(t *testing.T) {
	keys := make(chan string, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		keys <- r.Header.Get("Authorization")
		if port, first := strings.CutPrefix(r.Host, "127.0.0.1"); first {
			http.Redirect(w, r, "http://localhost"+port, http.StatusTemporaryRedirect)
		}
	}))
	defer server.Close()
	model := httptest.NewRequest(http.MethodPost, server.URL, nil)
	model.Header.Set("Authorization", "Bearer key")
	answer, err := (&http.Client{Transport: authorised{model}}).Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	if first, second := <-keys, <-keys; first != "Bearer key" || second != "" {
		t.Errorf("the hosts got %q and %q", first, second)
	}
}
