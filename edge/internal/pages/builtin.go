package pages

import (
	"embed"
	"html/template"
	"strings"
)

//go:embed templates
var templates embed.FS

var builtInLanguages = []string{defaultLanguage, "zh"}

// builtIn fills the layout with the blocks that one kind defines in one language.
func builtIn(kind Kind, language string) (*page, error) {
	t := template.New(kind.String()).Funcs(template.FuncMap{
		"language": func() string { return language },
		"kind":     kind.String,
		"icon":     func() string { return kinds[kind].icon },
		"reloads":  func() bool { return kind == Busy || kind == Unavailable },
	})
	for _, name := range []string{"layout", kind.String() + "." + language} {
		source, err := templates.ReadFile("templates/" + name + ".html")
		if err != nil {
			return nil, err
		}
		if _, err := t.Parse(unfold(string(source))); err != nil {
			return nil, err
		}
	}
	return newPage(t, language)
}

// unfold drops line breaks and indentation, which a scan would have the edge send by the million.
// A template must therefore not break a line inside a tag or a sentence.
func unfold(source string) string {
	var joined strings.Builder
	for line := range strings.Lines(source) {
		joined.WriteString(strings.TrimSpace(line))
	}
	return joined.String()
}
