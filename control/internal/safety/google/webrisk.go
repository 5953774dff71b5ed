package google

import (
	"context"
	"encoding/json"
	"net/url"
	"time"
)

// WebRisk returns a client of uris.search, which takes one URL a request. An empty baseURL means Google's.
func WebRisk(baseURL, key string) *Client {
	return newClient(api{"Web Risk", "https://webrisk.googleapis.com", 1, (*Client).searchURI}, baseURL, key)
}

func (c *Client) searchURI(ctx context.Context, urls []string) (verdict, error) {
	query := url.Values{"uri": urls, "threatTypes": {"MALWARE", "SOCIAL_ENGINEERING", "UNWANTED_SOFTWARE"}}
	answer, err := c.get(ctx, "/v1/uris:search", query)
	if err != nil {
		return verdict{}, err
	}
	var found struct {
		Threat struct {
			ThreatTypes []string
			ExpireTime  time.Time
		}
	}
	if json.Unmarshal(answer.body, &found) != nil {
		return verdict{}, errShape
	}
	if len(found.Threat.ThreatTypes) == 0 {
		return verdict{}, nil // which has no lifetime
	}
	return verdict{found.Threat.ThreatTypes[0], found.Threat.ExpireTime}, nil
}
