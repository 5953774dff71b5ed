package googletest

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// threatTypes are in the order of their numbers in Safe Browsing v5, from 1.
var threatTypes = []string{"MALWARE", "SOCIAL_ENGINEERING", "UNWANTED_SOFTWARE", "POTENTIALLY_HARMFUL_APPLICATION"}

// searchURLs answers with a SearchUrlsResponse. It names what is listed, which need not be a URL of the request.
func (s *Server) searchURLs(r *http.Request, query url.Values) (answer protobuf, err error) {
	urls := query["urls"]
	if len(urls) == 0 || len(urls) > 50 || len(query) != 1 || r.ContentLength != 0 {
		return nil, errors.New("the request takes 1 to 50 urls, no other parameter and no body")
	}
	for _, raw := range urls {
		threat, err := s.threat(raw, threatTypes)
		if err != nil {
			return nil, err
		}
		_, expression, _ := strings.Cut(raw, "://")
		if threat == "" {
			expression, threat = s.covering(expression)
		}
		if number := slices.Index(threatTypes, threat) + 1; number > 0 {
			answer = answer.withBytes(1, protobuf{}.withBytes(1, []byte(expression)).withBytes(2, []byte{byte(number)}))
		}
	}
	return answer.withBytes(2, protobuf{}.withNumber(1, int(CacheDuration.Seconds()))), nil
}

// covering finds a listed host suffix and path prefix of a URL that has no scheme.
func (s *Server) covering(address string) (expression, threat string) {
	host, path, _ := strings.Cut(address, "/")
	s.mu.Lock()
	defer s.mu.Unlock()
	for expression, threat := range s.threats {
		suffix, prefix, _ := strings.Cut(expression, "/")
		if threat != "" && strings.HasSuffix("."+host, "."+suffix) && strings.HasPrefix(path, prefix) {
			return expression, threat
		}
	}
	return "", ""
}
