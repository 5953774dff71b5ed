package disk

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAnOutputReplacesTheOldFileOnlyWhenKept(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, step := range []struct {
		write string
		keep  bool
		want  string
	}{{"first", true, "first"}, {"half", false, "first"}, {"", true, "first"}, {"second", true, "second"}} {
		out := &Output{Path: "links.csv"}
		if step.write != "" {
			if _, err := io.WriteString(out, step.write); err != nil {
				t.Fatal(err)
			}
		}
		if step.keep {
			if err := out.Keep(); err != nil {
				t.Fatal(err)
			}
		}
		out.Discard()
		got, _ := os.ReadFile("links.csv")
		if files, _ := os.ReadDir("."); string(got) != step.want || len(files) != 1 {
			t.Errorf("after %+v the file has %q, and the folder %v", step, got, files)
		}
	}
}

func TestASpooledInputHasNoNameToLeaveBehind(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	spooled, err := Spool("links", func(out io.Writer) error {
		_, err := io.WriteString(out, "url")
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	defer spooled.Close()
	content, err := io.ReadAll(spooled)
	files, _ := os.ReadDir(dir)
	if string(content) != "url" || err != nil || len(files) > 0 {
		t.Errorf("read %q and %v, and the folder has %v", content, err, files)
	}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestALinkedOutputIsReplacedOnlyWhenKept(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("sub", 0o700), os.Symlink("../sent.csv", "sub/latest.csv"))
	for _, step := range []struct{ write, want string }{{"first", "first"}, {"half", "first"}, {"second", "second"}} {
		out := &Output{Path: "sub/latest.csv"}
		if !out.Is("./sent.csv") || out.Is("sub/sent.csv") {
			t.Error("the link is not known for the file that it leads to")
		}
		_, err := io.WriteString(out, step.write)
		must(t, err)
		if step.write == step.want {
			must(t, out.Keep())
		}
		out.Discard()
		if got, _ := os.ReadFile("sent.csv"); string(got) != step.want {
			t.Errorf("after %+v the file has %q", step, got)
		}
	}
}

func TestAnOpenFileOrAPipeIsWrittenThrough(t *testing.T) {
	file, err1 := os.Create(filepath.Join(t.TempDir(), "log"))
	reader, writer, err2 := os.Pipe()
	must(t, err1, err2)
	for _, open := range []*os.File{file, writer} {
		_, err1 = open.WriteString("old ")
		out := &Output{Path: fmt.Sprint("/dev/fd/", open.Fd())}
		_, err2 = io.WriteString(out, "new")
		must(t, err1, err2, out.Keep(), open.Close())
	}
	saved, err1 := os.ReadFile(file.Name())
	piped, err2 := io.ReadAll(reader)
	must(t, err1, err2, reader.Close())
	if string(saved) != "old new" || string(piped) != "old new" {
		t.Errorf("the file has %q, and the pipe %q", saved, piped)
	}
}
