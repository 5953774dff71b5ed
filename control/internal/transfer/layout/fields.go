package layout

import (
	"slices"
	"strings"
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
	fieldStatus
	fieldDisabled
	fieldPassword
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
	fieldStartsAt:  {"starts_at", strings.Fields("startsat validsince")},
	fieldExpiresAt: {"expires_at", strings.Fields(
		"expiresat expiration expirationdate expires expiry expirein validuntil")},
	fieldClicks: {"clicks", strings.Fields(
		"clicks totalclicks visits visitscount visitcount hits engagements totalengagements 点击量")},
	fieldMaxClicks: {"max_clicks", strings.Fields("maxclicks maxvisits")},
	fieldStatus:    {"status", strings.Fields("status")},
	fieldDisabled:  {"disabled", strings.Fields("disabled banned")},
	fieldPassword:  {"password", strings.Fields("password")},
}

// peer is a known layout. Most need only a name, as their columns are in fields.
type peer struct {
	name  string
	marks []string // columns that identify it
	code  string   // a column that holds the code here, and something else in other tables
}

const pipitCSV = "Pipit CSV"

var peers = []peer{
	{name: pipitCSV, marks: strings.Fields("shorturl domain code url externalid status")},
	{name: "Shlink", marks: strings.Fields("shortcode longurl")},
	{name: "Rebrandly", marks: strings.Fields("slashtag destination")},
	{name: "Dub", marks: strings.Fields("shortlink destinationurl")},
	{name: "Bitly", marks: strings.Fields("link destinationurl")},
	{name: "Bitly", marks: strings.Fields("bitlink")},
	{name: "YOURLS", marks: strings.Fields("keyword url")},
	{name: "YOURLS plugin", marks: strings.Fields("source target"), code: "source"},
	{name: "Kutt", marks: strings.Fields("address target"), code: "address"},
	{name: "Sink", marks: strings.Fields("slug url")},
}

func recognise(keys []string) peer {
	for _, p := range peers {
		if !slices.ContainsFunc(p.marks, func(mark string) bool { return !slices.Contains(keys, mark) }) {
			return p
		}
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
