package backlog

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"
)

func TestAReaderThatStartsLateGetsEverythingInOrder(t *testing.T) {
	b, noise := New(), rand.NewChaCha8([32]byte{})
	var written, sent bytes.Buffer
	write := func() {
		piece := make([]byte, 300_000)
		_, _ = noise.Read(piece)
		if _, err := b.Write(piece); err != nil {
			t.Fatal(err)
		}
		written.Write(piece)
	}
	for written.Len() < 3*memoryBytes {
		write()
	}
	if len(b.memory) > memoryBytes+300_000 {
		t.Errorf("%d bytes are in memory", len(b.memory))
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := b.Send(func(p []byte) error { _, err := sent.Write(p); return err }); err != nil {
			t.Error(err)
		}
	}()
	for range 50 {
		write()
	}
	b.Close(func() {})
	if <-done; !bytes.Equal(sent.Bytes(), written.Bytes()) {
		t.Errorf("sent %d bytes that are not the %d written", sent.Len(), written.Len())
	}
}

func TestTheWriterLearnsThatTheReaderHasFailed(t *testing.T) {
	b, gone := New(), errors.New("gone")
	_, _ = b.Write([]byte("a"))
	if err := b.Send(func([]byte) error { return gone }); !errors.Is(err, gone) {
		t.Errorf("sending ended with %v", err)
	}
	if _, err := b.Write([]byte("b")); !errors.Is(err, gone) {
		t.Errorf("got %v", err)
	}
}
