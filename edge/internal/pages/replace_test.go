package pages

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func directory(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestFilesReplaceBuiltInPages(t *testing.T) {
	s := load(t, directory(t, map[string]string{
		"not-found.de.html":    "unbekannt",
		"not-found.html":       "ours",
		"not-found.pt-BR.html": "nada",
		"gone.en.html":         "over",
		"gone.zh-TW.html":      "已失效了",
		"busy.zh.html":         "等 {{.RetryAfter}}",
		"unavailable.html":     "down{{if eq .RetryAfter 7}}{{.Missing}}{{end}}",
		"notes.txt":            "{{",
		".#gone.html":          "{{",
	}))
	for _, c := range []struct {
		kind                   Kind
		header, body, language string
	}{
		{NotFound, "", "ours", "en"},
		{NotFound, "zh-CN", "ours", "en"},
		{NotFound, "de-AT", "unbekannt", "de"},
		{NotFound, "pt-br", "nada", "pt-BR"},
		{Gone, "de", "over", "en"},
		{Gone, "zh-TW", "已失效了", "zh-TW"},
		{Gone, "zh-CN", "此链接已失效", "zh"},
		{Busy, "zh", "等 7", "zh"},
		{Busy, "en", "Just a moment", "en"},
		{Unavailable, "en", "down", "en"},
	} {
		body, language := s.Render(c.kind, []byte(c.header), Data{RetryAfter: 7})
		if !strings.Contains(string(body), c.body) || language != c.language {
			t.Errorf("%s for %q: got %s in %s, want %s in %s", c.kind, c.header, body, language, c.body, c.language)
		}
	}
}

func TestABadFileIsNamed(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"404.html", "x", "one of not-found, gone"},
		{"notfound.html", "x", "the name must be"},
		{"gone.HTML", "x", "the name must be"},
		{"gone.zh_CN.html", "x", "the name must be"},
		{"gone.backup.html", "x", "the name must be"},
		{"gone.html", "{{if}}", "missing value"},
		{"gone.html", `<a href="`, "non-text context"},
		{"gone.html", "\n", "empty"},
		{"gone.zh.html", "\xc1\xb4", "not UTF-8"},
		{"password.html", "x{{if .Wrong}}{{.Hint}}{{end}}", "Hint"},
		{"busy.html", "x", "busy.en.html is the same page"},
	} {
		_, err := Load(directory(t, map[string]string{"busy.en.html": "wait", c.name: c.content}))
		if err == nil || !strings.Contains(err.Error(), c.name) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want its name and %q", c.name, err, c.want)
		}
	}
}

func TestAMissingDirectoryIsAnError(t *testing.T) {
	if _, err := Load(filepath.Join(t.TempDir(), "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want a missing directory", err)
	}
}
