package layout

import (
	"slices"
	"strings"

	"pipit/control/internal/transfer/table"
)

// field is something that a column can say about a link.
type field int

const (
	fieldURL field = iota
	fieldShortURL
	fieldCode
	fieldDomain
	fieldSecondNames
	fieldTitle
	fieldTags
	fieldCampaign
	fieldExternalID
	fieldCreatedAt
	fieldUpdatedAt
	fieldStartsAt
	fieldExpiresAt
	fieldClicks
	fieldMaxClicks
	fieldFallback
	fieldIOS
	fieldAndroid
	fieldDesktop
	fieldCountries
	fieldForwardQuery
	fieldSkipQuery
	fieldCount
)

// fields lists each field's column names as table.Key gives them, best first.
// A column goes to the first field that wants it: Bitly's "Link" is the short
// link only because "Destination URL" is there too.
var fields = [fieldCount]struct {
	name string
	keys []string
}{
	fieldURL: {"url", strings.Fields("longurl destinationurl originalurl targeturl longlink originallink " +
		"destinationlink url destination target link 长链接 原始链接 网址 链接")},
	fieldShortURL:    {"short_url", strings.Fields("shorturl shortlink bitlink shortenedurl link 短链接")},
	fieldCode:        {"code", strings.Fields("shortcode slashtag slug backhalf code keyword alias key")},
	fieldDomain:      {"domain", strings.Fields("domain shortdomain")},
	fieldSecondNames: {"second names", strings.Fields("customlink customlinks custombitlink custombitlinks aliases")},
	fieldTitle:       {"title", strings.Fields("title linktitle description comment 标题")},
	fieldTags:        {"tags", strings.Fields("tags tag labels 标签")},
	fieldCampaign:    {"campaign", strings.Fields("campaign")},
	fieldExternalID:  {"external_id", strings.Fields("externalid")},
	fieldCreatedAt: {"created_at", strings.Fields(
		"createdat datecreated created creationdate createddate createdon timestamp date 创建时间")},
	fieldUpdatedAt: {"updated_at", strings.Fields("updatedat dateupdated updated modifiedat")},
	fieldStartsAt:  {"starts_at", strings.Fields("startsat validsince metavalidsince")},
	fieldExpiresAt: {"expires_at", strings.Fields(
		"expiresat expiration expirationdate expires expiry expirydate expirein validuntil metavaliduntil")},
	fieldClicks: {"clicks", strings.Fields("clicks totalclicks visits visitscount visitcount hits " +
		"engagements totalengagements visitssummarytotal 点击量")},
	fieldMaxClicks:    {"max_clicks", strings.Fields("maxclicks maxvisits clickslimit clicklimit metamaxvisits")},
	fieldFallback:     {"fallback_url", strings.Fields("fallbackurl expiredurl")},
	fieldIOS:          {"rule for iOS", strings.Fields("iosurl iphoneurl ios apple devicelongurlsios")},
	fieldAndroid:      {"rule for Android", strings.Fields("androidurl android google devicelongurlsandroid")},
	fieldDesktop:      {"rule for desktops", strings.Fields("desktopurl devicelongurlsdesktop")},
	fieldCountries:    {"country rules", strings.Fields("geo geotargeting")},
	fieldForwardQuery: {"forward_query", strings.Fields("forwardquery redirectwithquery")},
	fieldSkipQuery:    {"no forwarded query", strings.Fields("skipqs")},
}

func isField(name string) bool {
	key := table.Key(name)
	for _, f := range fields {
		if slices.Contains(f.keys, key) {
			return true
		}
	}
	return false
}

// peer is a known layout, with what its service does unasked. Its columns are in fields.
type peer struct {
	name  string
	marks []string        // columns that identify it
	code  string          // a column that holds the code here, and something else in other tables
	roles map[string]role // of columns whose names alone would raise a question

	onlyJSON    bool
	forwards    bool // a visit's query
	ignoresCase bool
}

const pipitCSV = "Pipit CSV"

// An archived link is only hidden from its owner's list, and goes on redirecting.
var (
	dubRoles     = map[string]role{"archived": roleIgnored, "publicstats": roleIgnored}
	shortIORoles = map[string]role{
		"archived": roleIgnored, "passwordcontact": roleIgnored, "ttl": roleExpiry, "autodeletedat": roleExpiry,
	}
)

var peers = []peer{
	{name: pipitCSV, marks: strings.Fields("shorturl domain code url externalid status")},
	{name: "Shlink", marks: strings.Fields("shortcode shorturl longurl"), forwards: true},
	{name: "Shlink", marks: strings.Fields("createdat shorturl longurl tags visits"), forwards: true},
	{name: "Rebrandly", marks: strings.Fields("slashtag destination"), roles: map[string]role{"ispublic": roleIgnored}},
	{name: "Dub", marks: strings.Fields("shortlink destinationurl"), roles: dubRoles,
		forwards: true, ignoresCase: true},
	{name: "Dub", marks: strings.Fields("shortlink key url"), roles: dubRoles, forwards: true, ignoresCase: true},
	{name: "Short.io", marks: strings.Fields("originalurl path"), code: "path", roles: shortIORoles, forwards: true},
	{name: "Bitly", marks: strings.Fields("link destinationurl")},
	{name: "Bitly", marks: strings.Fields("bitlink")},
	{name: "YOURLS", marks: strings.Fields("keyword url")},
	{name: "YOURLS plugin", marks: strings.Fields("source target"), code: "source"},
	{name: "Kutt", marks: strings.Fields("address target"), code: "address"},
	{name: "Sink", marks: strings.Fields("slug url createdat"), onlyJSON: true, ignoresCase: true},
}

func recognise(keys []string, inJSON bool) peer {
	for _, p := range peers {
		lacks := slices.ContainsFunc(p.marks, func(mark string) bool { return !slices.Contains(keys, mark) })
		if !lacks && (inJSON || !p.onlyJSON) && (!inJSON || p.name != pipitCSV) {
			return p
		}
	}
	if inJSON {
		return peer{name: "JSON"}
	}
	return peer{name: "table"}
}

// ScoreHeader counts the known columns of a row that names a destination.
func ScoreHeader(keys []string) int {
	points := 0
	for f, candidate := range fields {
		if slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(candidate.keys, key) }) {
			points++
		} else if field(f) == fieldURL {
			return 0
		}
	}
	return points
}
