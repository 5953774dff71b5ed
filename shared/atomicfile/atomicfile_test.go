package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/renameio/v2"
)

func TestOnlyOneWholePrivateFileRemains(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "state")
	killed, err := renameio.TempFile(dir, path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = killed.Close() }()
	for _, attempt := range []struct {
		text string
		err  error
	}{{"whole", nil}, {"half", io.ErrShortWrite}} {
		err := Replace(path, func(w io.Writer) error {
			_, err := io.WriteString(w, attempt.text)
			return errors.Join(err, attempt.err)
		})
		text, _ := os.ReadFile(path)
		files, _ := os.ReadDir(dir)
		if !errors.Is(err, attempt.err) || string(text) != "whole" || len(files) != 1 {
			t.Fatalf("after writing %q: error %v, content %q, files %v", attempt.text, err, text, files)
		}
	}
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
}
