package e2e

import (
	"encoding/xml"
	"mime/multipart"
	"net/url"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func postForm(t *testing.T, address, query, form string) stack.Answer {
	t.Helper()
	return st.Do(t, stack.Client{URL: address}, "POST", "/yourls-api.php?"+query, form, "Content-Type", "application/x-www-form-urlencoded")
}

func yourlsKeepsTextAsText(t *testing.T, s *stack.Stack) {
	const title, destination = `</title><b a="1">&amp; ]]></script>`, "https://example.com/?a=1&b=2"
	w := newTenant(t, s)
	short := askYOURLS(t, w.Client, "format=simple&action=shorturl&"+url.Values{"url": {destination}, "title": {title}}.Encode()).Body
	if got := askYOURLS(t, w.Client, "format=simple&action=expand&shorturl="+short); got.Body != destination || !strings.HasPrefix(got.Header.Get("Content-Type"), "text/plain") {
		t.Errorf("%s expands to %s as %s", short, got, got.Header.Get("Content-Type"))
	}

	var stats struct {
		Title string `xml:"links>link_1>title"`
		URL   string `xml:"links>link_1>url"`
		Links int    `xml:"stats>total_links"`
	}
	inXML := postForm(t, w.URL, "", "action=stats&filter=last&limit=5&signature="+w.Key)
	st.Must(t, xml.Unmarshal([]byte(inXML.Body), &stats))
	if stats.Title != title || stats.URL != destination || stats.Links != 1 {
		t.Errorf("%s reads as %+v", inXML, stats)
	}

	padded := "format=jsonp&action=expand&shorturl=" + short + "&callback="
	script := askYOURLS(t, w.Client, padded+"client.waiting[12]")
	if !strings.HasPrefix(script.Body, "/**/client.waiting[12]({") || strings.Contains(script.Body, "<") || script.Header.Get("X-Content-Type-Options") != "nosniff" {
		t.Errorf("got %s with %v", script, script.Header)
	}
	for _, callback := range []string{"", "alert(1)//", "a[b()]", "a\n", strings.Repeat("a", 201)} {
		if got := askYOURLS(t, w.Client, padded+url.QueryEscape(callback)); got.Status != 400 || !strings.HasPrefix(got.Body, `{"status":"fail"`) {
			t.Errorf("the callback %q got %s", callback, got)
		}
	}
}

func yourlsReadsForms(t *testing.T, s *stack.Stack) {
	w := newTenant(t, s)
	st.Call[st.Object](t, w.Client, "POST", "/v1/domains", st.Object{"name": "forms.example"})
	var body strings.Builder
	form := multipart.NewWriter(&body)
	for name, value := range map[string]string{"signature": w.Key, "action": "shorturl", "url": "https://example.com/parts", "keyword": "parts", "format": "simple"} {
		st.Must(t, form.WriteField(name, value))
	}
	st.Must(t, form.Close())
	got := st.Do(t, stack.Client{URL: w.URL}, "POST", "/yourls-api.php?domain=forms.example&keyword=overruled", body.String(), "Content-Type", form.FormDataContentType())
	wantAnswer(t, got, 200, "://forms.example/parts")
	wantAnswer(t, postForm(t, w.URL, "action=version&signature="+w.Key, "action=expand&shorturl="+got.Body), 200, "<longurl>https://example.com/parts</longurl>")
	wantAnswer(t, st.Do(t, w.Client, "POST", "/yourls-api.php", `{"action": "version"}`), 400, "must be a form")
	wantStatus(t, st.Do(t, w.Client, "HEAD", "/yourls-api.php?"+someShortening+"&signature="+w.Key, nil), 405)
}

func yourlsNamesWhatItRefuses(t *testing.T, s *stack.Stack) {
	w := newTenant(t, s)
	for query, cause := range map[string]string{
		"action=delete":                      "action: must be",
		"action=shorturl":                    "error:nourl",
		"action=shorturl&url=javascript:x":   "error:nourl",
		someShortening + "&keyword=a+b":      "error:keyword",
		someShortening + "&title=%ff":        "title: is not valid UTF-8",
		someShortening + "?a;b":              "semicolon",
		someShortening + "&format=yaml":      "format: must be",
		"action=expand":                      "shorturl: is required",
		"action=stats&filter=bottom&limit=1": "not supported",
		"action=stats&limit=-1":              "limit: must be",
		"action=stats&start=999&limit=2":     "first 1000 links",
	} {
		wantAnswer(t, askYOURLS(t, w.Client, query), 400, cause)
	}
	wantAnswer(t, askYOURLS(t, w.Client, someShortening+"&timestamp=1900000000"), 403, "time-limited", `"errorCode":"403"`)
	wantAnswer(t, postForm(t, w.URL, "", someShortening+"&username=u&password=p"), 403, "username and password are not supported")
	wantListed(t, w.Client, "")
}
