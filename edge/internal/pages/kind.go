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
}

const circle = "M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0"

// String returns the name that the page's files start with, such as "not-found".
func (k Kind) String() string { return kinds[k].name }

// Status returns the HTTP status that the page is usually sent with.
func (k Kind) Status() int { return kinds[k].status }
