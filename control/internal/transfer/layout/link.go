package layout

import (
	"encoding/json"
	"time"

	"pipit/shared/behaviour"
)

// Link is a row of the bulk API.
type Link struct {
	URL        string   `json:"url,omitempty"`
	Code       string   `json:"code,omitempty"`
	Domain     string   `json:"domain,omitempty"`
	Title      string   `json:"title,omitempty"`
	Tags       []string `json:"tags,omitempty"`
	Campaign   string   `json:"campaign,omitempty"`
	ExternalID string   `json:"external_id,omitempty"`
	Disabled   bool     `json:"disabled,omitempty"`
	Password   string   `json:"password,omitempty"`
	CodeStyle  string   `json:"code_style,omitempty"`
	Lifetime   string   `json:"lifetime,omitempty"`
	behaviour.Limits
	behaviour.Options
	CreatedAt    *time.Time `json:"created_at,omitempty"`
	UpdatedAt    *time.Time `json:"updated_at,omitempty"`
	Clicks       int64      `json:"clicks,omitempty"`
	CreatedBy    string     `json:"created_by,omitempty"`
	Spent        int64      `json:"spent,omitempty"`
	PasswordHash string     `json:"password_hash,omitempty"`
	Deleted      bool       `json:"deleted,omitempty"`
	Blocked      string     `json:"blocked,omitempty"`
}

// DomainSettings are what a domain answers besides links.
type DomainSettings struct {
	RootURL     string          `json:"root_url,omitempty"`
	NotFoundURL string          `json:"not_found_url,omitempty"`
	CutoverURL  string          `json:"cutover_url,omitempty"`
	AppleApps   json.RawMessage `json:"apple_app_site_association,omitempty"`
	AndroidApps json.RawMessage `json:"assetlinks,omitempty"`
}
