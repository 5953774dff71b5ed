package agent

import "bytes"

// IsBot reports whether ua belongs to a program and not to a person: a crawler, link preview,
// HTTP library, monitor or headless browser. The empty agent is a bot.
//
// Bots are countless and browsers are alike, so an agent is a bot unless it is shaped like a
// browser's, and then only if it gives itself away. A person taken for a bot cannot open a
// limited link, so an unfamiliar product after a browser's agent is taken for an in-app view.
func IsBot(ua []byte) bool {
	ua = bytes.TrimSpace(clip(ua))
	var buffer [maxHeader]byte
	lower := buffer[:len(ua)]
	for i, c := range ua {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		lower[i] = c
	}
	if !shapedLikeBrowser(lower) || claimsCompatibility(lower) {
		return true
	}
	inApp := has(lower, "; wv)") || has(lower, " mobile/") && !has(lower, " safari/")
	if givesContact(lower, inApp) {
		return true
	}
	blankModel(lower)
	return saysBot(lower) || hasAny(lower, botWords...) || !inApp && hasAny(lower, jobWords...) || endsInSignature(ua)
}

func shapedLikeBrowser(lower []byte) bool {
	from, to := firstComment(lower)
	if starts(lower, "mozilla/") && hasAny(lower[from:to], platforms...) && hasAny(lower, engines...) {
		return true
	}
	if from > 0 && startsAny(lower, "opera/", "ucweb/", "mqqbrowser/", "links (", "elinks/", "hbbtv/") {
		return true
	}
	// Some Android browsers put the phone's name before an ordinary agent.
	if has(lower, "android") && has(lower, "applewebkit/") {
		return true
	}
	return startsAny(lower, "lynx/", "w3m/", "dillo/", "netsurf/") || hasAny(lower, featurePhones...)
}

var (
	platforms = []string{
		"windows", "linux", "iphone", "macintosh", "android", "ipad", "ipod", "x11", "harmony", "mobile",
		"tablet", "phone", "tv", "web0s", "webos", "tizen", "playstation", "nintendo", "blackberry", "bb10",
		"playbook", "symbian", "series", "meego", "bsd", "haiku", "fuchsia", "unknown", "wayland",
	}
	engines = []string{"applewebkit", "gecko", "trident/", "msie ", "netfront", "presto/", "playstation",
		"nintendo", "cobalt/"}
	// These browsers predate the convention of starting with "Mozilla".
	featurePhones = []string{"midp", "netfront", "obigo", "up.browser", "maui", "dorado", "ucbrowser", "docomo/"}
)

// claimsCompatibility spots the crawlers' habit of saying "compatible; Name". Only a few old
// browsers say it too, once, and before their own name.
func claimsCompatibility(lower []byte) bool {
	if has(lower, "like gecko;") {
		return true
	}
	_, rest, found := bytes.Cut(lower, []byte("compatible"))
	if !found {
		return false
	}
	rest = bytes.TrimLeft(rest, "; ")
	if version, ok := bytes.CutPrefix(rest, []byte("msie ")); ok {
		return len(version) == 0 || !isDigit(version[0]) || has(rest, "compatible")
	}
	return !startsAny(rest, "konqueror/", "netfront", "teleca", "polaris") || has(rest, "compatible")
}

// givesContact spots the URL, e-mail address or domain that a polite bot leaves. An app may
// be named after its site, so a bare domain proves nothing in an in-app view.
func givesContact(lower []byte, inApp bool) bool {
	if hasAny(lower, "http:", "https:", "www.", "mailto:", "(at)", "[at]") {
		return true
	}
	address := false
	for i := 1; i < len(lower); i++ {
		switch lower[i] {
		case '@':
			address = true
		case ' ':
			address = false
		case '.':
			if !isLetter(lower[i-1]) {
				continue
			}
			ending := lastLabel(lower[i+1:])
			if address && len(ending) >= 2 || !inApp && isCommonEnding(ending) {
				return true
			}
		}
	}
	return false
}

// lastLabel returns the letters that s starts with if they can end a domain, which those in
// the middle of an app's identifier (jp.co.example.app) cannot.
func lastLabel(s []byte) []byte {
	n := 0
	for n < len(s) && isLetter(s[n]) {
		n++
	}
	if n < len(s) && (s[n] == '.' || isDigit(s[n])) {
		return nil
	}
	return s[:n]
}

func isCommonEnding(label []byte) bool {
	switch string(label) {
	case "com", "org", "net", "io", "ai", "co", "info", "edu", "gov", "eu", "de", "fr", "uk":
		return true
	}
	return false
}

// blankModel erases an Android device's model, which its maker may have called anything.
func blankModel(lower []byte) {
	from, to := firstComment(lower)
	if at := bytes.Index(lower[from:to], []byte("android")); at >= 0 {
		clear(lower[from+at : to])
	}
}

var (
	// botWords count in an in-app view too, which is where apps load a page before anyone taps it.
	// "preload" is not among them: apps that came with the phone say so in their people's agents.
	botWords = []string{
		"crawl", "spider", "scraper", "preview", "externalhit", "headless",
		"prefetch", "prerender", "thirdlandingpagefeinfra", // the last is TikTok's preloader
	}
	// jobWords say what a program does or is driven by. They do not count in an in-app view,
	// since people open links in apps with such names, QR scanners above all.
	jobWords = []string{
		"fetch", "indexer", "archiver", "extractor", "checker", "validator", "verif", "inspect", "audit",
		"analyz", "scan", "probe", "monitor", "uptime", "synthetic", "proxy", "-agent", "favicon",
		"screenshot", "thumbnail", "phantomjs", "selenium", "webdriver", "puppeteer",
		"playwright", "cypress", "jsdom", "lighthouse", "ptst/", "pingdom", "wkhtmlto", "powershell", " google-",
	}
)

func saysBot(lower []byte) bool {
	for rest := lower; ; {
		before, after, found := bytes.Cut(rest, []byte("bot"))
		if !found {
			return false
		}
		// In-app views repeat the phone's maker outside the model field, and CUBOT is one.
		endsWord := len(after) == 0 || !isLetter(after[0])
		if endsWord && !bytes.HasSuffix(before, []byte("cu")) {
			return true
		}
		rest = after
	}
}

// endsInSignature spots a service that drives a desktop browser and appends its bare name.
// Browsers and apps append a version with theirs.
func endsInSignature(ua []byte) bool {
	_, tail, _ := bytes.Cut(ua, []byte(" Safari/"))
	_, name, found := bytes.Cut(tail, []byte(" "))
	if !found || bytes.ContainsAny(name, "/(0123456789") || hasAny(name, "rowser", "ROWSER") {
		return false
	}
	device, _ := Platform(ua)
	family := Browser(ua)
	return device == desktop && (family == chrome || family == safari)
}
