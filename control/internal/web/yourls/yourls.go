package yourls

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/web/gate"
	"pipit/control/internal/web/usecases"
)

// Path is the API's one address.
const Path = "/yourls-api.php"

// Adapter is safe for concurrent use.
type Adapter struct {
	usecases.All
	Gate *gate.Gate
}

// call is one request on its way.
type call struct {
	*Adapter
	actor access.Actor
	form  url.Values
}

type action struct {
	need gate.Need
	run  func(*call, context.Context) (answer, error)
}

const shortenAction = "shorturl"

var actions = map[string]action{
	shortenAction: {gate.Creating, (*call).shorten},
	"expand":      {gate.Reading, (*call).expand},
	"url-stats":   {gate.Reading, (*call).linkStats},
	"stats":       {gate.CountingAll, (*call).stats},
	"db-stats":    {gate.CountingAll, (*call).totalStats},
	"version":     {gate.AnyKey, (*call).version},
}

var unknownAction = action{gate.Need{Role: access.Viewer}, func(*call, context.Context) (answer, error) {
	return answer{}, problem.Invalid("action", "must be shorturl, expand, url-stats, stats, db-stats or version")
}}

func (a *Adapter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	began := time.Now()
	form, formErr := readForm(w, r)
	out, formatErr := formatOf(form)
	name := form.Get("action")
	act, known := actions[name]
	if !known {
		name, act = "unknown", unknownAction
	}
	var result answer
	err := cmp.Or(formErr, formatErr, checkCredentials(form))
	if err == nil {
		run := func(ctx context.Context, actor access.Actor) (answer, error) {
			return act.run(&call{a, actor, form}, ctx)
		}
		result, err = gate.Call(a.Gate, w, r, form.Get("signature"), act.need, run)
	}
	status := http.StatusOK
	if err != nil {
		status, result = failure(gate.Explain(w.Header(), err), name == shortenAction)
	}
	gate.Begin(w)
	out.write(w, status, result)
	a.Gate.Observe("yourls."+name, status, began)
}

// readForm returns the query's parameters and the body's, which win as they do in PHP.
// With an error it returns what it could read, so that the answer can have the wanted format.
func readForm(w http.ResponseWriter, r *http.Request) (url.Values, error) {
	if r.Method != http.MethodGet && r.Method != http.MethodPost {
		w.Header().Set("Allow", "GET, POST")
		return r.URL.Query(), gate.NewProblem(http.StatusMethodNotAllowed, "this address takes GET and POST")
	}
	body, err := gate.ReadBody(w, r)
	if err != nil {
		return r.URL.Query(), err
	}
	parsed := r.Clone(r.Context())
	parsed.Body = io.NopCloser(bytes.NewReader(body))
	err = parsed.ParseForm()
	switch media, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); {
	case err != nil || len(body) == 0 || media == "application/x-www-form-urlencoded":
	case media == "multipart/form-data": // what PHP's curl makes of an array
		err = parsed.ParseMultipartForm(int64(len(body))) // so that nothing goes to disk
	default:
		return parsed.Form, problem.Invalid("body",
			"must be a form: application/x-www-form-urlencoded or multipart/form-data")
	}
	maps.Copy(parsed.Form, parsed.PostForm)
	if err != nil {
		return parsed.Form, problem.Invalid("parameters", "cannot be read: %.100v", err)
	}
	return parsed.Form, nil
}

// checkCredentials refuses the ways to sign in that Pipit does not have.
func checkCredentials(form url.Values) error {
	switch {
	case form.Get("signature") == "":
		return problem.Forbidden("send an API key as signature; a username and password are not supported")
	case form.Get("timestamp") != "":
		return problem.Forbidden("time-limited signatures are not supported, " +
			"since Pipit keeps only a hash of each key; send the key itself as signature")
	}
	return nil
}
