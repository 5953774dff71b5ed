package disk

import (
	"io"
	"os"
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

func TestClosingRemovesOnlyATemporaryInput(t *testing.T) {
	spooled, err := Spool("links", func(io.Writer) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	given, err := OpenInput(spooled.Path)
	if err != nil {
		t.Fatal(err)
	}
	if given.Close(); !given.Is(spooled.Path) {
		t.Error("the user's file is gone")
	}
	spooled.Close()
	if _, err := OpenInput(spooled.Path); err == nil {
		t.Error("the temporary file is still there")
	}
}
