package links

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"
	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"

	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// The word index maps a word to blocks of links, of which one at least had that
// word once. It only finds candidates, so nothing needs to be taken out of it.
const (
	blockLinks   = 128
	maxLinkWords = 100
	maxWordBytes = 32
)

// indexed is a link's entry in the word index.
type indexed struct {
	*Link
	withCode bool // a generated code is found by the primary key
}

func (l *Link) forIndex(withCode bool) indexed { return indexed{l, withCode} }

// fold puts text in the form in which it is searched.
func fold(text string) string { return strings.ToLower(norm.NFC.String(text)) }

// readable undoes a URL's percent-encoding.
func readable(destination string) string {
	if text, err := url.PathUnescape(destination); err == nil {
		return text
	}
	return destination
}

// punycodeWord finds the blocks that have an international host in Punycode alone, as earlier versions wrote them.
// Blocks that have the host's own words leave it out.
const punycodeWord = "xn"

var punycodeLabel = regexp.MustCompile(`(?i)\bxn--[a-z0-9-]+`)

// international spells the Punycode labels of a URL as they are typed.
func international(destination string) string {
	if !strings.Contains(destination, "--") { // spares most links the pattern
		return destination
	}
	return punycodeLabel.ReplaceAllStringFunc(destination, func(label string) string {
		typed, _ := idna.Punycode.ToUnicode(strings.ToLower(label)) // a bad label comes back as it is
		return typed
	})
}

// eachIndexWord is eachWord for the index, and for the questions put to it.
func eachIndexWord(text string, visit func(string)) {
	eachWord(strings.ReplaceAll(fold(text), punycodeWord+"--", " "), visit)
}

// eachWord splits folded text at all that is no letter or digit. In scripts
// without spaces each character is a word, and so is an emoji.
func eachWord(text string, visit func(string)) {
	start := 0
	for i, r := range text + " " {
		alone := r > 0x0dff && r != unicode.ReplacementChar && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.So)
		if !alone && (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) {
			if start < 0 {
				start = i
			}
			continue
		}
		if start >= 0 && start < i {
			visit(strings.ToValidUTF8(text[start:min(i, start+maxWordBytes)], ""))
		}
		if start = -1; alone {
			visit(string(r))
		}
	}
}

// facet is the word for a filter's exact value.
func facet(filter, value string) string {
	return "#" + strconv.FormatUint(xxhash.Sum64String(filter+"="+value), 36)
}

func lexeme(workspace int32, word string) string { return strconv.Itoa(int(workspace)) + ":" + word }

// queueWords adds links to the word index.
func queueWords(batch *pgx.Batch, entries []indexed) {
	slices.SortStableFunc(entries, func(a, b indexed) int {
		return cmp.Or(cmp.Compare(a.Workspace, b.Workspace), a.CreatedAt.Compare(b.CreatedAt))
	})
	for len(entries) > 0 {
		size := 1
		for size < min(blockLinks, len(entries)) && entries[size].Workspace == entries[0].Workspace {
			size++
		}
		queueBlock(batch, entries[:size])
		entries = entries[size:]
	}
}

func queueBlock(batch *pgx.Batch, block []indexed) {
	var (
		workspace = block[0].Workspace
		seen      = map[string]bool{}
		facets    = map[[2]string]bool{}
		lexemes   []string
	)
	for _, l := range block {
		facets[[2]string{"domain", strconv.Itoa(int(l.Domain))}] = true
		facets[[2]string{"created_by", l.CreatedBy}] = true
		facets[[2]string{"campaign", l.Campaign}] = true
		for _, tag := range l.Tags {
			facets[[2]string{"tag", tag}] = true
		}
		text, room := l.Title+" "+strings.Join(l.Tags, " ")+" "+readable(l.URL), maxLinkWords
		if l.withCode {
			text = l.Code + " " + text
		}
		if typed := international(l.URL); typed != l.URL {
			text += " " + readable(typed)
		}
		eachIndexWord(text, func(word string) {
			if !seen[word] && room > 0 {
				seen[word], room, lexemes = true, room-1, append(lexemes, lexeme(workspace, word))
			}
		})
	}
	for f := range facets {
		lexemes = append(lexemes, lexeme(workspace, facet(f[0], f[1])))
	}
	batch.Queue(`INSERT INTO link_words (workspace_id, oldest, newest, size, keys, words) VALUES ($1, $2, $3, $4, $5, array_to_tsvector($6))`,
		workspace, block[0].CreatedAt, block[len(block)-1].CreatedAt, len(block),
		wire.AppendKeys(nil, column(block, func(l indexed) linkkey.Key { return l.Key })), lexemes)
}

// MergeWords joins the small blocks that single creates and edits leave.
func (s *Service) MergeWords(ctx context.Context) error {
	type block struct {
		ID        int64
		Workspace int32
		Newest    time.Time
		Keys      []byte
	}
	for after := (block{}); ; {
		rows, _ := s.DB.Query(ctx, `
			SELECT id, workspace_id, newest, keys FROM link_words WHERE size < 64 AND (workspace_id, newest) > ($1, $2)
			ORDER BY workspace_id, newest LIMIT 2000`, after.Workspace, after.Newest)
		small, err := pgx.CollectRows(rows, pgx.RowToStructByPos[block])
		if err != nil || len(small) == 0 {
			return err
		}
		var (
			ids  []int64
			keys []linkkey.Key
		)
		for i, b := range small {
			own, err := wire.DecodeKeys(b.Keys)
			if err != nil {
				return err
			}
			ids, keys = append(ids, b.ID), append(keys, own...)
			if len(keys) < blockLinks/2 && i+1 < len(small) && small[i+1].Workspace == b.Workspace {
				continue
			}
			if err := s.merge(ctx, ids, keys); err != nil {
				return err
			}
			ids, keys = nil, nil
		}
		after = small[len(small)-1]
	}
}

func (s *Service) merge(ctx context.Context, blocks []int64, keys []linkkey.Key) error {
	if len(blocks) < 2 {
		return nil
	}
	_, err := s.DB.Exec(ctx, `
		WITH old AS (DELETE FROM link_words WHERE id = ANY($1) RETURNING *)
		INSERT INTO link_words (workspace_id, oldest, newest, size, keys, words)
		SELECT workspace_id, min(oldest), max(newest), $2, $3, array_to_tsvector(ARRAY(SELECT DISTINCT unnest(tsvector_to_array(words)) FROM old))
		FROM old GROUP BY workspace_id`, blocks, len(keys), wire.AppendKeys(nil, keys))
	return err
}
