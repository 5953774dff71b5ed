package words

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const sample = "Darn, 笨蛋 # mild\r\n[Reserved]\r\nhr\r\n[offensive]\r\nMÖLK\r\n"

func TestAFileReplacesTheBuiltInList(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for _, text := range []string{sample, "\ufeff" + sample, utf16} {
		path := filepath.Join(t.TempDir(), "words")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		list := load(t, path)
		for code, want := range map[string]string{"d4rn-it": "darn", "大笨蛋啊": "笨蛋", "HR": "hr", "a-Mölk": "mölk", "hr-jobs": "", "admin": "", "mild": ""} {
			if word, _ := list.Refuses(code); word != want {
				t.Errorf("Refuses(%q) = %q, want %q", code, word, want)
			}
		}
	}
}

func TestABadLineIsNamed(t *testing.T) {
	for line, want := range map[string]string{
		"[rude]": "not a heading", "d*rn": `"d*rn" contains`, "xx": "too short", "caf\xe9": "UTF-8", strings.Repeat("é", 33): "longer",
	} {
		if _, err := parse([]byte("darn\r\n" + line)); err == nil || !strings.Contains(err.Error(), "line 2") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", line, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample), "oh-D4rn")
	f.Add([]byte("\xff\xfea\x00b\x00c\x00"), "İ\xffabc")
	f.Fuzz(func(t *testing.T, data []byte, code string) {
		list, err := parse(data)
		if err != nil {
			return
		}
		if word, ok := list.Refuses(code); ok != (word != "") {
			t.Errorf("Refuses(%q) = %q, %t", code, word, ok)
		}
		for _, words := range list.offensive {
			for _, word := range words {
				if !list.RefusesGenerated("x" + word + code) {
					t.Errorf("%q does not taint", word)
				}
			}
		}
	})
}
