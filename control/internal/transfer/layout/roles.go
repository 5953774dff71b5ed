package layout

import (
	"regexp"
	"slices"
	"strings"

	"pipit/control/internal/transfer/option"
	"pipit/control/internal/transfer/table"
)

// Answers say what the columns mean about which an import has asked. Each entry names a column.
type Answers struct {
	Closed []string // a value in it closes the link
	OpenIf []string // NAME=VALUE: any other value closes the link
	Expiry []string
	Limit  string
	Ignore []string
}

// choice is a column that an option names.
type choice struct {
	by            option.Name
	column, value string
}

func (o Options) choices() []choice {
	var all []choice
	add := func(by option.Name, names ...string) {
		for _, name := range names {
			var value string
			if by == option.OpenIf {
				name, value, _ = strings.Cut(name, "=")
			}
			if name != "" {
				all = append(all, choice{by, strings.TrimSpace(name), strings.TrimSpace(value)})
			}
		}
	}
	add(option.URLColumn, o.URLColumn)
	add(option.CodeColumn, o.CodeColumn)
	add(option.LimitColumn, o.Answers.Limit)
	add(option.ExpiryColumn, o.Answers.Expiry...)
	add(option.OpenIf, o.Answers.OpenIf...)
	add(option.ClosedColumn, o.Answers.Closed...)
	add(option.IgnoreColumn, o.Answers.Ignore...)
	return all
}

// names reports whether the choice means a column of that name.
func (c choice) names(column string) bool {
	key := table.Key(column)
	return c.column == column || key != "" && key == table.Key(c.column)
}

// role is what a column does that gives no field. Any number of columns can have the same one.
type role int

const (
	roleUnknown role = iota
	roleIgnored
	roleMayBeCode
	roleMayClose // when it is set
	roleMayOpen  // so even "no" or "0" can mean a closed link
	roleMayRoute

	rolePassword
	roleCloses
	roleOpens
	roleOpenIf
	roleStatus
	roleExpiry
)

// roleFields names the roles that are acted on, as a summary lists them.
var roleFields = map[role]string{
	rolePassword: "password", roleCloses: "disabled", roleOpens: "disabled", roleOpenIf: "disabled",
	roleStatus: "status", roleExpiry: "expires_at",
}

var chosenRoles = map[option.Name]role{
	option.ClosedColumn: roleCloses, option.OpenIf: roleOpenIf, option.ExpiryColumn: roleExpiry,
	option.IgnoreColumn: roleIgnored,
}

// sureKeys match a whole table.Key, and leave no doubt about the column.
var sureKeys = []struct {
	role role
	key  *regexp.Regexp
}{
	{rolePassword, regexp.MustCompile(`^(is|has)?(password(hash|protected)?|protected)$`)},
	{roleCloses, regexp.MustCompile(`^(is)?(disabled|deactivated|inactive|deleted|banned|blocked|unsafe)(at|on)?$`)},
	{roleCloses, regexp.MustCompile(`^(is|has)?expired$`)},
	{roleOpens, regexp.MustCompile(`^(is)?(active|enabled)$`)},
	{roleStatus, regexp.MustCompile(`^(link)?status$`)},
}

// hints match within a name whose words are set apart. They can be generous, as they lead only to a question or a note.
var hints = []struct {
	role  role
	words *regexp.Regexp
}{
	{roleMayOpen, regexp.MustCompile(`remaining|\b(status|state|left|access|visibility|public|published|visible|` +
		`live|online|valid|enabled?|active?|aktiv|actif|activo|ativo|statut|estado|stato)\b|状态|启用`)},
	{roleMayClose, regexp.MustCompile(`pass ?(w|code|phrase)|protect|secret|privat|restrict|expir|valid|limit|quota|` +
		`delet|remov|trash|archiv|disab|deactiv|inactiv|suspend|revok|paused|deadline|(one|single) ?(time|use)|` +
		`max(imum)? ?(click|visit|hit|use|view)|\b(pass|pwd?|pin|auth|locked|lock|blocked|banned|closed|hidden|max|` +
		`cap|ttl|exp|lifetime|until|ends?|starts?)\b|kennwort|geschützt|ablauf|abgelaufen|gültig|gelöscht|gesperrt|` +
		`deaktiv|mot de passe|supprim|désactiv|contraseña|senha|caduc|vencim|elimina|scadenza|wachtwoord|` +
		`пароль|срок|удал|密码|过期|到期|有效期|删除|禁用|上限|パスワード|期限|削除`)},
	{roleMayRoute, regexp.MustCompile(`\b(rules|split url|variants|targeting)\b`)},
	{roleMayBeCode, regexp.MustCompile(`short|slug|alias|kurz|kürzel|vanity|短|` +
		`\b(path|hash|handle|ending|suffix|token|código)\b|^(link|url|custom) (code|key|name|url)$`)},
}

var wordBreak = regexp.MustCompile(`(\p{Ll})(\p{Lu})|[^\pL\pN]+`)

// roleOf judges a column by its name.
func roleOf(name string) role {
	key := table.Key(name)
	if slices.Contains(fields[fieldExpiresAt].keys, key) {
		return roleExpiry
	}
	for _, sure := range sureKeys {
		if sure.key.MatchString(key) {
			return sure.role
		}
	}
	words := strings.ToLower(wordBreak.ReplaceAllString(name, "$1 $2"))
	for _, hint := range hints {
		if hint.words.MatchString(words) {
			return hint.role
		}
	}
	return roleUnknown
}
