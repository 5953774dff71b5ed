// Package redistest gives a test a real Redis of its own.
package redistest

import (
	"context"
	"crypto/rand"
	"sync"
	"testing"
	"time"

	"pipit/shared/localserver"
	"pipit/shared/pace"
	"pipit/shared/redisconn"
)

// Server is a running Redis. It stops when the test ends.
type Server struct {
	localserver.Redis
	*localserver.Process
}

// Start runs a Redis.
func Start(t testing.TB) *Server {
	t.Helper()
	address, err := localserver.FreeAddress()
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{Redis: localserver.Redis{Dir: t.TempDir(), Address: address, Password: rand.Text()}}
	s.Process, err = s.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Stop)
	return s
}

// Connect returns a connection that is up.
func (s *Server) Connect(t testing.TB) *redisconn.Conn {
	t.Helper()
	return Connect(t, s.URL())
}

// Connect returns a connection to any Redis, once it is up.
func Connect(t testing.TB, url string) *redisconn.Conn {
	t.Helper()
	conn, err := redisconn.New(url)
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { conn.Run(ctx) })
	t.Cleanup(func() { stop(); running.Wait() })
	for began := time.Now(); !conn.Up(); pace.Wait(ctx, 5*time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatal("could not connect to Redis")
		}
	}
	return conn
}
