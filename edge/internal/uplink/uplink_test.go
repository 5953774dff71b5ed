package uplink

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"pipit/shared/localserver"
)

func TestAnInstanceIsAskedAsSoonAsItIsBack(t *testing.T) {
	address, addressErr := localserver.FreeAddress()
	c, err := New("control", []string{"http://" + address}, "token")
	if err := errors.Join(addressErr, err); err != nil {
		t.Fatal(err)
	}
	call := Call{Path: "/", Timeout: time.Minute, Once: true}
	for range 10 {
		if _, err := c.Fetch(t.Context(), call); err == nil {
			t.Fatal("a closed port answered")
		}
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	answer := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	back := &httptest.Server{Listener: listener, Config: &http.Server{Handler: answer}}
	back.Start()
	defer back.Close()
	if _, err := c.Fetch(t.Context(), call); err != nil {
		t.Error(err)
	}
}
