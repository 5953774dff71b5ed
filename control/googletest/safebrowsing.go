package googletest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

type findRequest struct {
	Client     struct{ ClientID, ClientVersion string }
	ThreatInfo struct {
		ThreatTypes, PlatformTypes, ThreatEntryTypes []string
		ThreatEntries                                []threatEntry
	}
}

type threatEntry struct {
	URL string `json:"url"`
}

type findResponse struct {
	Matches []threatMatch `json:"matches,omitempty"`
}

type threatMatch struct {
	ThreatType      string      `json:"threatType"`
	PlatformType    string      `json:"platformType"`
	ThreatEntryType string      `json:"threatEntryType"`
	Threat          threatEntry `json:"threat"`
	CacheDuration   string      `json:"cacheDuration"`
}

func (s *Server) find(r *http.Request, query url.Values) (answer findResponse, err error) {
	if len(query) > 0 || !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		return answer, errors.New("the request must be JSON, with no parameter but key")
	}
	var request findRequest
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); err != nil {
		return answer, err
	}
	if err := request.check(); err != nil {
		return answer, err
	}
	info, lifetime := request.ThreatInfo, fmt.Sprintf("%.3fs", CacheDuration.Seconds())
	for _, entry := range info.ThreatEntries {
		threat, err := s.threat(entry.URL, info.ThreatTypes)
		if err != nil {
			return answer, err
		}
		if threat != "" {
			answer.Matches = append(answer.Matches, threatMatch{threat, info.PlatformTypes[0], "URL", entry, lifetime})
		}
	}
	return answer, nil
}

func (r findRequest) check() error {
	info := r.ThreatInfo
	if r.Client.ClientID == "" {
		return errors.New("clientId is required")
	}
	if n := len(info.ThreatEntries); n == 0 || n > 500 {
		return fmt.Errorf("threatEntries must have 1 to 500 entries, not %d", n)
	}
	return errors.Join(
		checkEnum("threatTypes", info.ThreatTypes, threatTypes...),
		checkEnum("platformTypes", info.PlatformTypes,
			"ANY_PLATFORM", "ALL_PLATFORMS", "WINDOWS", "LINUX", "ANDROID", "OSX", "IOS", "CHROME"),
		checkEnum("threatEntryTypes", info.ThreatEntryTypes, "URL"),
	)
}
