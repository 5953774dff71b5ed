package wordindex

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"

	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

const (
	blockLinks   = 128
	maxLinkWords = 100
	maxWordBytes = 32
)

// Facet is the word for a filter's exact value.
func Facet(filter, value string) string {
	return "#" + strconv.FormatUint(xxhash.Sum64String(filter+"="+value), 36)
}

func lexeme(workspace int32, word string) string { return strconv.Itoa(int(workspace)) + ":" + word }

// Entry is what the index takes of a link.
type Entry struct {
	linkkey.Key
	WithCode                        bool // a generated code is found by the primary key
	Workspace                       int32
	CreatedAt                       time.Time
	URL, Title, Campaign, CreatedBy string
	Tags                            []string
}

// Queue adds links to the word index.
func Queue(batch *pgx.Batch, entries []Entry) {
	slices.SortStableFunc(entries, func(a, b Entry) int {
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

func queueBlock(batch *pgx.Batch, block []Entry) {
	var (
		workspace = block[0].Workspace
		seen      = map[string]bool{}
		facets    = map[[2]string]bool{}
		lexemes   []string
		keys      []linkkey.Key
	)
	for _, l := range block {
		keys = append(keys, l.Key)
		facets[[2]string{"domain", strconv.Itoa(int(l.Domain))}] = true
		facets[[2]string{"created_by", l.CreatedBy}] = true
		facets[[2]string{"campaign", l.Campaign}] = true
		for _, tag := range l.Tags {
			facets[[2]string{"tag", tag}] = true
		}
		text, room := l.Title+" "+strings.Join(l.Tags, " ")+" "+Readable(l.URL), maxLinkWords
		if l.WithCode {
			text = l.Code + " " + text
		}
		if typed := International(l.URL); typed != l.URL {
			text += " " + Readable(typed)
		}
		eachIndexWord(text, func(word string) {
			if !seen[word] && room > 0 {
				seen[word], room, lexemes = true, room-1, append(lexemes, lexeme(workspace, word))
			}
		})
	}
	for f := range facets {
		lexemes = append(lexemes, lexeme(workspace, Facet(f[0], f[1])))
	}
	batch.Queue(`INSERT INTO link_words (workspace_id, oldest, newest, size, keys, words)
		VALUES ($1, $2, $3, $4, $5, array_to_tsvector($6))`,
		workspace, block[0].CreatedAt, block[len(block)-1].CreatedAt, len(block),
		wire.AppendKeys(nil, keys), lexemes)
}

// Query is the tsquery for the blocks that have all the facets and terms, and the tag. A campaign only narrows it.
func Query(workspace int32, facets, terms []string, tag, campaign string) string {
	var parts []string
	exact := func(word string) string { return "'" + lexeme(workspace, word) + "'" }
	for _, f := range facets {
		parts = append(parts, exact(f))
	}
	if tag != "" { // its facet has one spelling, and its words have any case
		var words []string
		eachIndexWord(tag, func(word string) { words = append(words, exact(word)) })
		either := exact(Facet("tag", tag))
		if len(words) > 0 {
			either = "(" + either + " | " + strings.Join(words, " & ") + ")"
		}
		parts = append(parts, either)
	}
	for _, term := range terms {
		var words []string
		eachIndexWord(Readable(term), func(word string) { words = append(words, word) })
		for i, word := range words {
			part, letters := exact(word), utf8.RuneCountInString(word)
			// Only a term's last word can be cut short. One or two letters would begin too many.
			if i == len(words)-1 && letters > 2 {
				part += ":*"
			}
			if letters < len(word) {
				part = "(" + part + " | " + exact(punycodeWord) + ")"
			}
			parts = append(parts, part)
		}
	}
	if len(parts) > 0 && campaign != "" {
		parts = append(parts, exact(Facet("campaign", campaign)))
	}
	return strings.Join(parts, " & ")
}
