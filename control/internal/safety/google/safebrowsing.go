package google

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"
)

// SafeBrowsing returns a client of threatMatches.find, which Google offers for
// non-commercial use. An empty baseURL means Google's.
func SafeBrowsing(baseURL, key string) *Client {
	return newClient(api{"Safe Browsing", "https://safebrowsing.googleapis.com", 500, (*Client).find}, baseURL, key)
}

type findRequest struct {
	Client struct {
		ID      string `json:"clientId"`
		Version string `json:"clientVersion"`
	} `json:"client"`
	ThreatInfo struct {
		ThreatTypes      []string      `json:"threatTypes"`
		PlatformTypes    []string      `json:"platformTypes"`
		ThreatEntryTypes []string      `json:"threatEntryTypes"`
		ThreatEntries    []threatEntry `json:"threatEntries"`
	} `json:"threatInfo"`
}

type threatEntry struct {
	URL string `json:"url"`
}

type findResponse struct {
	Matches []struct {
		ThreatType    string      `json:"threatType"`
		Threat        threatEntry `json:"threat"`
		CacheDuration string      `json:"cacheDuration"`
	} `json:"matches"`
}

func (c *Client) find(ctx context.Context, urls []string) (map[string]verdict, error) {
	var request findRequest
	request.Client.ID, request.Client.Version = "pipit", "1"
	info := &request.ThreatInfo
	info.ThreatTypes = []string{"MALWARE", "SOCIAL_ENGINEERING", "UNWANTED_SOFTWARE", "POTENTIALLY_HARMFUL_APPLICATION"}
	info.PlatformTypes, info.ThreatEntryTypes = []string{"ANY_PLATFORM"}, []string{"URL"}
	for _, url := range urls {
		info.ThreatEntries = append(info.ThreatEntries, threatEntry{url})
	}
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	answer, err := call[findResponse](ctx, c, http.MethodPost, "/v4/threatMatches:find", body)
	found := map[string]verdict{}
	for _, match := range answer.Matches {
		if match.ThreatType == "" || !slices.Contains(urls, match.Threat.URL) {
			err = errors.New("the answer has a match with no threat type, or for a URL that was not sent")
			continue
		}
		lifetime, _ := time.ParseDuration(match.CacheDuration) // without one, the match is not reused
		found[match.Threat.URL] = verdict{match.ThreatType, c.now().Add(lifetime)}
	}
	return found, err
}
