package pages

import "net/http"

// Kind is one of the pages. A new one needs a constant, a row in kinds, and a file in
// templates for each built-in language.
type Kind uint8

// The pages that a visitor can meet.
const (
	NotFound    Kind = iota // no such link, or not started yet
	Gone                    // deleted, disabled, expired or used up
	Harmful                 // blocked as harmful
	Restricted              // not offered in this place or on this device
	Busy                    // over a rate limit; reloads itself
	Unavailable             // the edge cannot tell; reloads itself
	Password                // posts the field "password" to the same URL
	Confirm                 // posts to the same URL before a limited link is spent
	Withheld                // what a link preview gets in place of a limited link
	Challenge               // a banned address; solves a proof of work, and posts "challenge" and "answer" back
	Preview                 // where a link goes; posts a report's "reason" and "detail" to the same URL
	Reported                // thanks for a report
	Card                    // what a chat app gets of a link that has a preview
	App                     // opens an app's own scheme, and falls back
)

var kinds = [...]struct {
	name   string
	status int
	icon   string // an SVG path on a grid of 24
}{
	NotFound:    {"not-found", http.StatusNotFound, "M4 11a7 7 0 1 0 14 0 7 7 0 1 0-14 0M16 16l5 5"},
	Gone:        {"gone", http.StatusGone, circle + "M8 12h8"},
	Harmful:     {"harmful", http.StatusForbidden, "M12 3 2 20h20zM12 10v4m0 3v.01"},
	Restricted:  {"restricted", http.StatusForbidden, circle + "M6 6l12 12"},
	Busy:        {"busy", http.StatusTooManyRequests, circle + "M12 7v5l3 2"},
	Unavailable: {"unavailable", http.StatusServiceUnavailable, circle + "M10 9v6m4-6v6"},
	Password:    {"password", http.StatusOK, "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4M12 15v2"},
	Confirm:     {"confirm", http.StatusOK, circle + "M8 12h8m-3-4 4 4-4 4"},
	Withheld:    {"withheld", http.StatusOK, "M10 7H7a5 5 0 0 0 0 10h3m4-10h3a5 5 0 0 1 0 10h-3M8 12h8"},
	Challenge:   {"challenge", http.StatusTooManyRequests, "M12 3 4 6v6c0 4 3 7.5 8 9 5-1.5 8-5 8-9V6zM9 12l2 2 4-4"},
	Preview:     {"preview", http.StatusOK, "M2 12c5-9 15-9 20 0-5 9-15 9-20 0M9 12a3 3 0 1 0 6 0 3 3 0 1 0-6 0"},
	Reported:    {"reported", http.StatusOK, circle + "M8 12l3 3 5-6"},
	Card:        {"card", http.StatusOK, "M4 5h16v11H9l-5 4z"},
	App:         {"app", http.StatusOK, "M7 3h10v18H7zM11 18h2"},
}

const circle = "M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0"

// String returns the name that the page's files start with, such as "not-found".
func (k Kind) String() string { return kinds[k].name }

// Status returns the HTTP status that the page is usually sent with.
func (k Kind) Status() int { return kinds[k].status }
