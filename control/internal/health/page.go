package health

import (
	"crypto/sha256"
	"hash/crc32"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"pipit/control/internal/destination"
	"pipit/control/internal/links"
	"pipit/shared/behaviour"
)

// digest names a destination within its workspace.
type digest = [16]byte

// target is what may be fetched to learn about one of a link's URLs.
type target struct {
	digest    digest
	url, host string
	// whole says that nothing was stripped, and exact that visitors ask for no more than that either.
	whole, exact bool
	// wholePath says that at most the query was stripped.
	wholePath bool
	// owner, unless it is 0, stands for the one recipient whose own page this may be. It is fetched only once another
	// link has shown that it is not.
	owner int64
}

// pageOf reports false if nothing of the URL may be fetched.
func pageOf(l *links.Link, u destination.URL) (t target, ok bool) {
	id, _, _ := strings.Cut(strings.Trim(l.ExternalID, "/"), "/")
	id = squeeze(id)
	hasID := func(text string) bool { return id != "" && strings.Contains(squeeze(text), id) }
	isID := func(text string) bool { return id != "" && squeeze(text) == id }
	if !u.Web() || slices.ContainsFunc(subdomains(u.Host), isID) {
		return t, false
	}
	path, previous := "", ""
	for segment := range strings.SplitAfterSeq(u.Path, "/") {
		text := strings.TrimSuffix(behaviour.Decode([]byte(segment)), "/")
		if text != "" && (hasID(text) || identifies(l, text, previous)) {
			break
		}
		path, previous = path+segment, text
	}
	t.host = strings.TrimSuffix(u.Host+":"+u.Port, ":")
	t.url, t.whole = u.Scheme+"://"+t.host+path, path == u.Path && u.Query == ""
	if path == u.Path && l.ExternalID == "" && sharedQuery.MatchString(u.Query) {
		t.url, t.whole = t.url+"?"+u.Query, true
	}
	t.exact, t.wholePath = t.whole && !l.ForwardPath, path == u.Path
	if l.ExternalID != "" && path == u.Path && path != "/" && !hasID(behaviour.Decode([]byte(u.Query))) {
		t.owner = ownerOf(l, t.url)
	}
	sum := sha256.Sum256([]byte(t.url))
	t.digest = digest(sum[:])
	return t, true
}

// ownerOf stands for a link's recipient at one URL. It is 0 if the link has none.
func ownerOf(l *links.Link, url string) int64 {
	if l.ExternalID == "" {
		return 0
	}
	return 1 + int64(crc32.ChecksumIEEE([]byte(l.ExternalID+url)))
}

var (
	// sharedQuery is one that a whole channel has in common. Any other may hold an ID.
	sharedQuery = regexp.MustCompile(`^(utm_(source|medium|campaign)=[^&;]*(&|$))+$`)
	// action is a part of a path that says what a GET does to whoever is named after it.
	action = regexp.MustCompile(`(?i)unsub|opt.?out|^(confirm|verify|activate|reset|invite|login|token)`)
	// word is a name, such as summer2030, or a short number.
	word = regexp.MustCompile(`^(\pL*\d{0,4}|\d{1,4}\pL+|.{0,5})$`)
)

// identifies reports a part of a path that may stand for a person, whatever the link's external ID is.
func identifies(l *links.Link, segment, previous string) bool {
	personal := l.ExternalID != "" || l.Campaign != ""
	if strings.Contains(segment, "@") || action.MatchString(previous) ||
		personal && (strings.Trim(segment, "0123456789") == "" || segment == l.Spelled()) {
		return true
	}
	return slices.ContainsFunc(strings.FieldsFunc(segment, separates), func(run string) bool {
		mixedCase := len(run) >= 16 && run[1:] != strings.ToLower(run[1:]) && run != strings.ToUpper(run)
		return mixedCase || !word.MatchString(run)
	})
}

func separates(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// squeeze leaves the letters and digits, in lower case, so that +1 202 is found as 1202.
func squeeze(text string) string {
	return strings.ToLower(strings.Join(strings.FieldsFunc(text, separates), ""))
}

func subdomains(host string) []string {
	if _, err := netip.ParseAddr(host); err == nil {
		return nil
	}
	labels := strings.Split(host, ".")
	return labels[:max(0, len(labels)-2)]
}

// use is one of a link's URLs, with its page.
type use struct {
	target
	address  string // as the link has it
	fallback bool
}

// usesOf lists what matters to a link's visitors and has a page, which is stripped as for the link reader.
func (s *Service) usesOf(l, reader *links.Link) (uses []use) {
	addresses := l.Targets()
	targets := len(addresses)
	if l.Failover {
		addresses = append(addresses, l.FallbackURL)
	}
	for i, address := range addresses {
		u, _ := destination.Parse(address) // it has been checked
		if t, ok := pageOf(reader, u); ok && s.Domains.Serving(u) == nil {
			uses = append(uses, use{t, address, i == targets})
		}
	}
	return uses
}

// live reports a link that has visitors, or will have.
func live(l *links.Link) bool {
	status := l.Status(time.Now())
	return status == links.StatusActive || status == links.StatusScheduled
}

// guarded reports a link whose destinations no program may visit.
func guarded(l *links.Link) bool { return l.PasswordHash != "" || l.MaxClicks > 0 || l.ConfirmPage }

// checkedUses lists what is fetched for a link. That is nothing if it is guarded, or has ended.
func (s *Service) checkedUses(l *links.Link) []use {
	if guarded(l) || !live(l) {
		return nil
	}
	return s.usesOf(l, l)
}

// withheldUses lists the URLs of a guarded link, ended or not, that would be fetched whole for some other link.
func (s *Service) withheldUses(l *links.Link) (uses []use) {
	if !guarded(l) {
		return nil
	}
	for _, u := range s.usesOf(l, &links.Link{}) { // least is stripped for a link with no labels
		if u.whole {
			u.owner = ownerOf(l, u.url)
			uses = append(uses, u)
		}
	}
	return uses
}
