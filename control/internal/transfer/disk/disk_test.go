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
