package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/alecthomas/kong"
)

func TestNoNoteShowsAnotherShortenersKey(t *testing.T) {
	for _, variable := range []string{"PIPIT_BITLY_KEY", "PIPIT_SHLINK_KEY", "PIPIT_KUTT_KEY"} {
		t.Setenv(variable, "secret")
	}
	t.Setenv("PIPIT_SHEET", "links")
	notes, err := os.Create(filepath.Join(t.TempDir(), "notes"))
	if err != nil {
		t.Fatal(err)
	}
	defer notes.Close()
	defer func(stderr *os.File) { os.Stderr = stderr }(os.Stderr)
	os.Stderr = notes

	parser := kong.Must(&grammar{}, kong.DefaultEnvars("PIPIT"))
	if _, err := parser.Parse([]string{"import", "links.csv"}); err != nil {
		t.Fatal(err)
	}
	if said, _ := os.ReadFile(notes.Name()); string(said) != "Note: PIPIT_SHEET=links sets --sheet.\n" {
		t.Errorf("the notes are %q", said)
	}
}
