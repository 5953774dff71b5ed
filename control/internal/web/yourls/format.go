package yourls

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"

	"pipit/control/internal/plumbing/problem"
)

// format is how a caller wants its answer.
type format struct{ name, callback string }

// A callback runs as script, so it may only name a function: a.b or a[12].
var callbackName = regexp.MustCompile(`^[A-Za-z_$][\w$]*(\.[A-Za-z_$][\w$]*|\[\d+\])*$`)

const maxCallback = 200

// formatOf returns, with an error, a format in which to report it.
func formatOf(form url.Values) (format, error) {
	switch name := cmp.Or(form.Get("format"), "xml"); name {
	case "xml", "json", "simple":
		return format{name: name}, nil
	case "jsonp":
		callback := cmp.Or(form.Get("callback"), form.Get("jsonp"))
		if len(callback) > maxCallback || !callbackName.MatchString(callback) {
			return format{name: "json"}, problem.Invalid("callback",
				"must be the name of a function, in up to %d characters", maxCallback)
		}
		return format{name, callback}, nil
	}
	return format{name: "simple"}, problem.Invalid("format", "must be xml, json, jsonp or simple")
}

var mediaTypes = map[string]string{
	"xml": "application/xml", "json": "application/json", "jsonp": "application/javascript", "simple": "text/plain",
}

func (f format) write(w http.ResponseWriter, status int, a answer) {
	a.StatusCode, a.Message = strconv.Itoa(status), cmp.Or(a.Message, "success")
	w.Header().Set("Content-Type", mediaTypes[f.name]+"; charset=utf-8")
	w.WriteHeader(status)
	_ = f.encode(w, a) // the caller may have left
}

func (f format) encode(w io.Writer, a answer) error {
	switch f.name {
	case "simple":
		_, err := io.WriteString(w, cmp.Or(a.simple, "stats need the format xml or json"))
		return err
	case "xml":
		_, err := io.WriteString(w, xml.Header)
		return cmp.Or(err, xml.NewEncoder(w).Encode(a))
	case "json":
		return json.NewEncoder(w).Encode(a)
	}
	text, err := json.Marshal(a)
	if err == nil {
		// The comment keeps a caller from choosing the answer's first bytes.
		_, err = fmt.Fprintf(w, "/**/%s(%s)", f.callback, text)
	}
	return err
}
