package socket

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listen(t *testing.T, address string) net.Listener {
	inner, err := net.Listen("tcp", address)
	if err != nil {
		t.Skip(err) // no IPv6
	}
	l, err := Lean(inner)
	must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func pair(t *testing.T, l net.Listener) (client *net.TCPConn, server net.Conn) {
	dialled, err := net.Dial("tcp", l.Addr().String())
	must(t, err)
	must(t, dialled.SetDeadline(time.Now().Add(time.Minute)))
	server, err = l.Accept()
	must(t, err)
	t.Cleanup(func() { _, _ = dialled.Close(), server.Close() })
	return dialled.(*net.TCPConn), server
}

func TestThePeerIsKnown(t *testing.T) {
	for _, address := range []string{"127.0.0.1:0", "[::1]:0"} {
		t.Run(address, func(t *testing.T) {
			if client, server := pair(t, listen(t, address)); server.RemoteAddr().String() != client.LocalAddr().String() {
				t.Errorf("%s is taken for %s", client.LocalAddr(), server.RemoteAddr())
			}
		})
	}
}

// Pieces of every size, with and without waiting for the echo, and a farewell right behind the last: no sign may be lost.
func TestEveryByteAndTheEndArrive(t *testing.T) {
	l := listen(t, "127.0.0.1:0")
	var running sync.WaitGroup
	for seed := range uint64(40) {
		client, server := pair(t, l)
		random, sent := rand.New(rand.NewPCG(seed, 0)), make([]byte, 1<<(seed%24))
		_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(sent)
		running.Go(func() {
			_, _ = io.CopyBuffer(server, server, make([]byte, 4096))
			_ = server.Close()
		})
		running.Go(func() {
			var echoed bytes.Buffer
			rest := sent
			for ; seed%2 == 0 && len(rest) > 100 && echoed.Len() < 20_000; rest = sent[echoed.Len():] {
				n, _ := client.Write(rest[:1+random.IntN(100)])
				if _, err := io.CopyN(&echoed, client, int64(n)); err != nil {
					break
				}
			}
			running.Go(func() { _, _ = client.Write(rest); _ = client.CloseWrite() })
			if _, err := io.Copy(&echoed, client); err != nil || !bytes.Equal(echoed.Bytes(), sent) {
				t.Errorf("seed %d: %d of %d bytes came back, %v", seed, echoed.Len(), len(sent), err)
			}
		})
	}
	running.Wait()
}

func TestClosingEndsWhoeverWaits(t *testing.T) {
	l := listen(t, "127.0.0.1:0")
	ended := make(chan error)
	for i := range 200 {
		client, server := pair(t, l)
		go func() {
			var err error
			for buffer := make([]byte, 1<<16); err == nil; {
				_, err = map[bool]func([]byte) (int, error){true: server.Read, false: server.Write}[i%20 > 0](buffer)
			}
			ended <- err
		}()
		if i%2 == 1 {
			_, _ = client.Write([]byte("x"))
		}
		if must(t, server.Close()); !errors.Is(<-ended, net.ErrClosed) {
			t.Fatal("a closed connection gave another error")
		}
	}
	go func() { _, err := l.Accept(); ended <- err }()
	if must(t, l.Close()); !errors.Is(<-ended, net.ErrClosed) {
		t.Error("a closed listener gave another error")
	}
}

func TestTheLastAnswerArrivesThoughInputIsUnread(t *testing.T) {
	client, server := pair(t, listen(t, "127.0.0.1:0"))
	ending, ok := server.(interface{ Ending() })
	if !ok {
		t.Skip("only Linux holds the last answer back")
	}
	_, err := client.Write([]byte("ab"))
	must(t, err)
	_, err = server.Read(make([]byte, 1))
	must(t, err)
	ending.Ending()
	_, err = server.Write([]byte("last"))
	must(t, errors.Join(err, server.Close()))
	if got, _ := io.ReadAll(client); string(got) != "last" {
		t.Errorf("the client got %q", got)
	}
}
