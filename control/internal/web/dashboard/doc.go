// Package dashboard serves control's use cases as pages.
//
// The server renders every page whole, charts too. The scripts in static only
// fetch a page again and swap parts of it, so each piece of markup has one source.
// A form posts to an action; if that fails, the form's page is shown again with
// what was typed and the error beside its field.
//
// Four mechanisms serve every form. once.go does a form once, however often it is sent.
// questions.go asks before what cannot be undone. merge.go saves only what was changed.
// resume.go holds a form over a sign-in.
package dashboard
