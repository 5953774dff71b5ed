package googletest

import (
	"errors"
	"net/http"
	"net/url"
	"time"
)

type searchResponse struct {
	Threat *threatURI `json:"threat,omitempty"`
}

type threatURI struct {
	ThreatTypes []string  `json:"threatTypes"`
	ExpireTime  time.Time `json:"expireTime"`
}

func (s *Server) search(r *http.Request, query url.Values) (answer searchResponse, err error) {
	asked := query["threatTypes"]
	known := []string{"MALWARE", "SOCIAL_ENGINEERING", "UNWANTED_SOFTWARE", "SOCIAL_ENGINEERING_EXTENDED_COVERAGE"}
	if err := checkEnum("threatTypes", asked, known...); err != nil {
		return answer, err
	}
	if len(query["uri"]) != 1 || len(query) != 2 || r.ContentLength != 0 {
		return answer, errors.New("the request takes one uri, threatTypes and no body")
	}
	threat, err := s.threat(query.Get("uri"), asked)
	if threat != "" {
		answer.Threat = &threatURI{[]string{threat}, time.Now().Add(CacheDuration).UTC()}
	}
	return answer, err
}
