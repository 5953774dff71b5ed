package yourls

import (
	"encoding/json"
	"encoding/xml"
	"net/http"
	"strconv"

	"pipit/control/internal/web/gate"
)

// answer has the members of every action's answer. Each action sets its own.
type answer struct {
	XMLName    xml.Name `json:"-" xml:"root"`
	Status     string   `json:"status,omitempty" xml:"status,omitempty"`
	Code       string   `json:"code,omitempty" xml:"code,omitempty"`
	Message    string   `json:"message" xml:"message"`
	StatusCode string   `json:"statusCode" xml:"statusCode"`
	ErrorCode  string   `json:"errorCode,omitempty" xml:"errorCode,omitempty"`

	Made     *made   `json:"url,omitempty" xml:"url,omitempty"`
	Keyword  string  `json:"keyword,omitempty" xml:"keyword,omitempty"`
	ShortURL string  `json:"shorturl,omitempty" xml:"shorturl,omitempty"`
	LongURL  string  `json:"longurl,omitempty" xml:"longurl,omitempty"`
	Title    *string `json:"title,omitempty" xml:"title,omitempty"`
	Link     *link   `json:"link,omitempty" xml:"link,omitempty"`
	Links    ranking `json:"links,omitempty" xml:"links,omitempty"`
	Stats    *totals `json:"stats,omitempty" xml:"stats,omitempty"`
	DBStats  *totals `json:"db-stats,omitempty" xml:"db-stats,omitempty"`
	Version  string  `json:"version,omitempty" xml:"version,omitempty"`

	simple string // the whole answer in plain text, if the action has one
}

// made and link have an ip, which clients expect. It is empty, since Pipit stores no addresses.
type made struct {
	Keyword string `json:"keyword" xml:"keyword"`
	URL     string `json:"url" xml:"url"`
	Title   string `json:"title" xml:"title"`
	Date    string `json:"date" xml:"date"`
	IP      string `json:"ip" xml:"ip"`
}

type link struct {
	ShortURL  string `json:"shorturl" xml:"shorturl"`
	URL       string `json:"url" xml:"url"`
	Title     string `json:"title" xml:"title"`
	Timestamp string `json:"timestamp" xml:"timestamp"`
	IP        string `json:"ip" xml:"ip"`
	Clicks    *int64 `json:"clicks" xml:"clicks"` // unknown while ClickHouse is down
}

type totals struct {
	Links  int   `json:"total_links" xml:"total_links"`
	Clicks int64 `json:"total_clicks" xml:"total_clicks"`
}

// ranking is written as an object with the members link_1, link_2 and so on, in that order.
type ranking []link

func memberName(index int) string { return "link_" + strconv.Itoa(index+1) }

func (r ranking) MarshalJSON() ([]byte, error) {
	text := []byte{'{'}
	for i, l := range r {
		member, err := json.Marshal(l)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(strconv.AppendQuote(text, memberName(i)), ':'), member...)
	}
	return append(text, '}'), nil
}

func (r ranking) MarshalXML(encoder *xml.Encoder, start xml.StartElement) error {
	type named struct {
		XMLName xml.Name
		link
	}
	var all struct{ Links []named }
	for i, l := range r {
		all.Links = append(all.Links, named{xml.Name{Local: memberName(i)}, l})
	}
	return encoder.EncodeElement(all, start)
}

// failure puts a problem in YOURLS's terms: bad input is 400, and a wrong key 403.
func failure(p *gate.Problem, shortening bool) (status int, a answer) {
	status, a = p.Status, answer{Status: "fail", Message: p.Detail}
	switch status {
	case http.StatusUnprocessableEntity, http.StatusConflict:
		status = http.StatusBadRequest
	case http.StatusUnauthorized:
		status = http.StatusForbidden
	}
	if shortening && len(p.Errors) > 0 {
		switch fault := p.Errors[0]; fault.Field {
		case "url": // not error:url, which tells a client that the URL has a link already
			a.Code = "error:nourl"
		case "code":
			a.Code, a.Message = "error:keyword", "keyword: "+fault.Message
		}
	}
	a.ErrorCode, a.simple = strconv.Itoa(status), a.Message
	return status, a
}
