package shlink

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"pipit/control/internal/web/gate"
)

const (
	keyHeader    = "X-Api-Key"
	keyParameter = "apiKey"
)

// failure is a problem with the members that Shlink adds.
type failure struct {
	Type            string   `json:"type"`
	Title           string   `json:"title"`
	Status          int      `json:"status"`
	Detail          string   `json:"detail"`
	InvalidElements []string `json:"invalidElements,omitempty"`
	ShortCode       string   `json:"shortCode,omitempty"`
	CustomSlug      string   `json:"customSlug,omitempty"`
	Domain          string   `json:"domain,omitempty"`
	Authority       string   `json:"authority,omitempty"`
	Tag             string   `json:"tag,omitempty"`
	OldName         string   `json:"oldName,omitempty"`
	NewName         string   `json:"newName,omitempty"`
	ExpectedHeaders []string `json:"expectedHeaders,omitempty"`
	Param           string   `json:"param,omitempty"`
}

// newFailure has no type but its status, as for a case that Shlink does not have.
func newFailure(status int, detail string) *failure {
	return &failure{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: detail}
}

// of gives the failure one of Shlink's types.
func (f *failure) of(kind, title string) *failure {
	f.Type, f.Title = "https://shlink.io/api/error/"+kind, title
	return f
}

func (f *failure) Error() string { return f.Detail }

func (f *failure) reply() reply { return asJSON(f.Status, "application/problem+json", f) }

// theirNames has Shlink's name for each of Pipit's fields that has another.
var theirNames = map[string]string{
	"url": "longUrl", "code": "customSlug", "starts_at": "validSince", "expires_at": "validUntil",
	"max_clicks": "maxVisits", "rules": "redirectRules", "q": "searchTerm",
	"code_length": "shortCodeLength", "code_prefix": "pathPrefix", "from": "startDate", "to": "endDate",
	"root_url": "baseUrlRedirect", "not_found_url": "invalidShortUrlRedirect",
}

// explain puts any error in Shlink's terms.
func (c *call) explain(to *route, key string, err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	p := gate.Explain(c.w.Header(), err)
	f := newFailure(p.Status, p.Detail)
	switch {
	case p.Status == http.StatusUnprocessableEntity && len(p.Errors) > 0:
		return invalidData(p.Errors[0])
	case p.Status == http.StatusUnauthorized && key != "":
		return f.of("invalid-api-key", "Invalid API key")
	case p.Status == http.StatusUnauthorized:
		if to.oneStep() {
			f.Detail, f.Param = "send a key as the parameter "+keyParameter, keyParameter
		} else {
			f.Detail, f.ExpectedHeaders = "send a key in the header "+keyHeader, []string{keyHeader}
		}
		return f.of("missing-authentication", "Invalid authorization")
	case p.Status != http.StatusNotFound:
		return f
	case strings.HasPrefix(to.path, "short-urls/*"):
		f.ShortCode, f.Domain = c.name, c.query.Get("domain")
		return f.of("short-url-not-found", "Short URL not found")
	case len(p.Errors) > 0 && p.Errors[0].Field == "domain":
		f.Authority = cmp.Or(c.name, c.query.Get("domain"))
		return f.of("domain-not-found", "Domain not found")
	}
	return f.of("not-found", "Not found")
}

func invalidData(fault gate.Fault) *failure {
	end := strings.IndexAny(fault.Field+".", "[.")
	element := cmp.Or(theirNames[fault.Field[:end]], fault.Field[:end])
	f := newFailure(http.StatusBadRequest, element+fault.Field[end:]+": "+fault.Message)
	if element == "body" {
		return f.of("malformed-request-body", "Malformed request body")
	}
	f.InvalidElements = []string{element}
	return f.of("invalid-data", "Invalid data")
}
