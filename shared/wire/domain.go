package wire

import (
	"encoding/json"
	"net/netip"
	"strings"
)

// Domain is what an edge knows of a domain.
type Domain struct {
	ID              uint32 `json:"id"`
	Version         int64  `json:"version"`
	Name            string `json:"name"` // lower-case ASCII, no port
	Default         bool   `json:"default,omitempty"`
	Deleted         bool   `json:"deleted,omitempty"`
	CaseInsensitive bool   `json:"case_insensitive,omitempty"`
	// Flushed is the position of the last invalidation of the whole domain.
	// Values stamped before it are not used.
	Flushed int64 `json:"flushed,omitempty"`
	DomainSettings
	// Unsupported means that the domain came with a setting that this build does not know.
	Unsupported bool `json:"unsupported,omitempty"`
}

// DomainSettings are a domain's answers to requests that name no link.
type DomainSettings struct {
	RootURL     string          `json:"root_url,omitempty"`
	NotFoundURL string          `json:"not_found_url,omitempty"`
	CutoverURL  string          `json:"cutover_url,omitempty"` // the old service, which gets unknown paths appended
	AppleApps   json.RawMessage `json:"apple_app_site_association,omitempty"`
	AndroidApps json.RawMessage `json:"assetlinks,omitempty"`
}

// HostName reduces a Host header to the form of Domain.Name.
func HostName(host string) string {
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		host = host[:colon]
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

// IsLocalName reports a host name that always means the default domain: an IP
// address, localhost, or none at all.
func IsLocalName(name string) bool {
	if name == "" || name == "localhost" {
		return true
	}
	if last := name[len(name)-1]; last != ']' && (last < '0' || last > '9') {
		return false
	}
	_, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(name, "["), "]"))
	return err == nil
}
