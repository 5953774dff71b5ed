package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/localserver"
)

var allowReceivers = []string{"--webhook-allowed-networks", "127.0.0.1/32"}

// notice is a webhook's message.
type notice struct {
	Version int
	Type    string
	Data    struct {
		stack.Link
		Clicks json.RawMessage // of a link their number, and else their list
	}
	id, body string
}

type delivery struct {
	ID                    int
	MessageID             string `json:"message_id"`
	State, Error, Payload string
	Attempts, Status      int
}

// receiver is a webhook with its server, which checks each signature with the Standard Webhooks library.
type receiver struct {
	t             *testing.T
	api           stack.Client
	path, address string
	verifier      *standardwebhooks.Webhook
	server        *http.Server

	mu    sync.Mutex
	taken []notice
}

// newReceiver makes a webhook whose server is still down.
func newReceiver(t *testing.T, api stack.Client, events ...string) *receiver {
	address, err := localserver.FreeAddress()
	st.Must(t, err)
	made := st.Call[struct {
		ID     int
		Secret string
	}](t, api, "POST", "/v1/webhooks", st.Object{"url": "http://" + address + "/hook", "events": events})
	verifier, err := standardwebhooks.NewWebhook(made.Secret)
	st.Must(t, err)
	return &receiver{t: t, api: api, path: fmt.Sprint("/v1/webhooks/", made.ID), address: address, verifier: verifier}
}

func (r *receiver) listen(handler http.HandlerFunc) {
	listener, err := net.Listen("tcp", r.address)
	st.Must(r.t, err)
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }()
	r.server = server
	r.t.Cleanup(func() { _ = server.Close() })
}

// stall listens and never answers. The channel says that a request has come.
func (r *receiver) stall() <-chan struct{} {
	arrived := make(chan struct{})
	signal := sync.OnceFunc(func() { close(arrived) })
	r.listen(func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		signal()
		<-request.Context().Done()
	})
	return arrived
}

func (r *receiver) start() *receiver {
	r.listen(func(_ http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return // control was killed
		}
		n := notice{id: request.Header.Get("Webhook-Id"), body: string(body)}
		if err := r.verifier.Verify(body, request.Header); err != nil || json.Unmarshal(body, &n) != nil || n.Version != 1 {
			r.t.Errorf("got %s, whose signature gives %v", body, err)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.taken = append(r.taken, n)
	})
	return r
}

// notices returns what has come of a type, without repeats.
func (r *receiver) notices(kind string) (found []notice) {
	r.mu.Lock()
	defer r.mu.Unlock()
	seen := map[string]bool{}
	for _, n := range r.taken {
		if n.Type == kind && !seen[n.id] {
			seen[n.id], found = true, append(found, n)
		}
	}
	return found
}

func (r *receiver) await(kind, code string) (found notice) {
	r.t.Helper()
	st.Eventually(r.t, kind+" comes for "+code, func() bool {
		for _, found = range r.notices(kind) {
			if found.Data.Code == code {
				return true
			}
		}
		return false
	})
	return found
}

type sentClick struct {
	Version                           int
	ID, Code, Domain, Device, Channel string
}

func (r *receiver) clicks() (all []sentClick) {
	for _, n := range r.notices("clicks.recorded") {
		var clicks []sentClick
		st.Must(r.t, json.Unmarshal(n.Data.Clicks, &clicks))
		all = append(all, clicks...)
	}
	return all
}

func (r *receiver) deliveries(state string) []delivery {
	return st.Call[listOf[delivery]](r.t, r.api, "GET", r.path+"/deliveries?limit=1000&state="+state, nil).Items
}

func (r *receiver) awaitEmptyQueue() {
	r.t.Helper()
	st.Eventually(r.t, "nothing is pending", func() bool { return len(r.deliveries("pending")) == 0 })
}
