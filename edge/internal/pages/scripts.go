package pages

import (
	_ "embed" // for the scripts
	"fmt"
	"html/template"
	"regexp"
)

//go:embed solver.js
var solverSource string

//go:embed opener.js
var openerSource string

var solver, opener = compact(solverSource), compact(openerSource)

// compact drops a script's comments and line breaks.
func compact(script string) string {
	return unfold(regexp.MustCompile(`(?m)^\s*//.*$`).ReplaceAllString(script, ""))
}

// Solver is a hidden form and the script that fills and sends it, or nothing without a Challenge.
// A template puts {{.Solver}} last in its body. When the script starts to work, it shows the
// element with the ID "working" and hides the one with the ID "waiting", if there are any.
func (d Data) Solver() template.HTML {
	if d.Challenge == "" {
		return ""
	}
	return template.HTML(fmt.Sprintf(`<form id="proof" method="post" data-difficulty="%d">`+
		`<input type="hidden" name="challenge" value="%s"><input type="hidden" name="answer"></form>`+
		`<script>%s</script>`, d.Difficulty, template.HTMLEscapeString(d.Challenge), solver))
}

// Opener is the script of App, or nothing without an AppURL. It follows the link with the ID "app", and if the page
// then stays in front, the one with the ID "fallback". A template puts {{.Opener}} last in its body.
func (d Data) Opener() template.HTML {
	if d.AppURL == "" {
		return ""
	}
	return template.HTML("<script>" + opener + "</script>")
}
