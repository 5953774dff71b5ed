package google

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// WebRisk returns a client of uris.search, which takes one URL a request. An empty baseURL means Google's.
func WebRisk(baseURL, key string) *Client {
	return newClient(api{"Web Risk", "https://webrisk.googleapis.com", 1, (*Client).search}, baseURL, key)
}

type searchResponse struct {
	Threat struct {
		ThreatTypes []string  `json:"threatTypes"`
		ExpireTime  time.Time `json:"expireTime"`
	} `json:"threat"`
}

func (c *Client) search(ctx context.Context, urls []string) (map[string]verdict, error) {
	query := url.Values{"uri": urls, "threatTypes": {"MALWARE", "SOCIAL_ENGINEERING", "UNWANTED_SOFTWARE"}}
	answer, err := call[searchResponse](ctx, c, http.MethodGet, "/v1/uris:search?"+query.Encode(), nil)
	if err != nil || len(answer.Threat.ThreatTypes) == 0 {
		return nil, err
	}
	return map[string]verdict{urls[0]: {answer.Threat.ThreatTypes[0], answer.Threat.ExpireTime}}, nil
}
