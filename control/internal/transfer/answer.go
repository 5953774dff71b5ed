package transfer

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"pipit/control/internal/destination"
	"pipit/control/internal/links"
	"pipit/control/internal/transfer/layout"
)

// answer is what an edge says about a link. A guarded link has a digest in place of a location.
type answer struct {
	status   int
	location string
	digest   string
}

// expect returns the answer that a probe of a link should get at a given time.
func expect(link *links.Draft, p probe, now time.Time) answer {
	target := string(link.AppendLocation(nil, location(cmp.Or(p.url, link.URL)), "", []byte(p.query)))
	switch status := layout.Status(link, now); {
	case status == links.StatusBlocked:
		return answer{status: http.StatusForbidden}
	case status == links.StatusScheduled:
		return answer{status: http.StatusNotFound}
	case status != links.StatusActive && link.FallbackURL != "":
		return answer{status: http.StatusFound, location: location(link.FallbackURL)}
	case status != links.StatusActive:
		return answer{status: http.StatusGone}
	case link.PasswordHash != "" || link.Password != "" || link.MaxClicks > 0 || link.ConfirmPage:
		return answer{status: http.StatusOK, digest: digest(target)}
	}
	return answer{status: link.Status(), location: target}
}

// matches also takes a link that has been guarded since, if it leads to the same destination.
func (a answer) matches(got answer) bool {
	return a == got || a.location != "" && got == answer{status: http.StatusOK, digest: digest(a.location)}
}

func (a answer) String() string {
	switch {
	case a.location != "":
		return fmt.Sprintf("%d to %s", a.status, a.location)
	case a.digest != "":
		return fmt.Sprintf("a guarded link to the URL with SHA-256 %.12s…", a.digest)
	}
	return fmt.Sprintf("%d %s", a.status, http.StatusText(a.status))
}

// location is the form in which the server stores a destination.
func location(url string) string {
	if parsed, err := destination.Parse(url); err == nil {
		return parsed.Location
	}
	return url
}

func digest(location string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(location))) }
