package transfer

import (
	"hash/maphash"
	"strings"

	"pipit/control/internal/transfer/layout"
	"pipit/shared/linkkey"
)

var caseSeed = maphash.MakeSeed()

// caseSurvey finds the domains that ignored case at their source. Dub and Sink can be set to mind it,
// which only shows when two codes differ in nothing else.
type caseSurvey struct {
	ignores   map[string]bool
	spellings map[uint64]uint32 // hashes, by that of the domain and folded code
}

func (s *caseSurvey) add(record layout.Record) {
	link := record.Link
	if !record.IgnoresCase {
		return
	}
	if s.ignores == nil {
		s.ignores, s.spellings = map[string]bool{}, map[uint64]uint32{}
	}
	key := maphash.String(caseSeed, link.Domain+"/"+linkkey.Fold(link.Code, true))
	spelling := uint32(maphash.String(caseSeed, linkkey.Fold(link.Code, false)))
	earlier, met := s.spellings[key]
	s.spellings[key] = spelling
	clash := met && earlier != spelling
	if _, known := s.ignores[link.Domain]; clash || !known {
		s.ignores[strings.Clone(link.Domain)] = !clash
	}
}

// apply marks the domains, and lets go of the codes.
func (s *caseSurvey) apply(domains []layout.Record) {
	for _, record := range domains {
		if s.ignores[record.Domain.Name] {
			record.Domain.CaseInsensitive = true
		}
	}
	*s = caseSurvey{}
}
