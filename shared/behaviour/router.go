package behaviour

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/text/language"

	"pipit/shared/agent"
)

// Visitor is what rules can ask about a visit.
type Visitor struct {
	Now            time.Time
	Addr           netip.Addr
	Country        []byte // upper case; empty if unknown
	UserAgent      []byte
	AcceptLanguage []byte
	Query          []byte // as sent, without '?'
}

// Outcome is what a rule does with a visitor.
type Outcome struct {
	Rule  int    // index in the link's rules
	Label []byte // names the rule, and its variant, in the stats
	URL   string // empty if the rule blocks
}

// Router is a link's rules, ready to be asked. It is safe for concurrent use.
type Router struct {
	rules []rule
	// NeedsCountry says whether Visitor.Country is worth a look-up.
	NeedsCountry bool
	// Blocks says whether some visitors are refused.
	Blocks bool
}

type rule struct {
	countries, devices, systems, languages []string
	window                                 *window
	query                                  [][2]string
	outcomes                               []Outcome
	bounds                                 []uint64 // running sum of the variants' weights
}

// RuleError says which part of which rule is wrong.
type RuleError struct {
	Field  string // such as rules[2].country
	Reason string
}

func (e *RuleError) Error() string { return e.Field + ": " + e.Reason }

// Compile checks rules and prepares them. Its error is a *RuleError.
func Compile(rules []Rule) (*Router, error) {
	router := &Router{rules: make([]rule, len(rules))}
	labels := map[string]bool{}
	for i := range rules {
		field, err := router.rules[i].compile(i, &rules[i])
		if err == nil && i > 0 && rules[i-1].MatchesAll() {
			err = fmt.Errorf("is never reached, because rules[%d] has no condition", i-1)
		}
		for _, outcome := range router.rules[i].outcomes {
			if err == nil && labels[string(outcome.Label)] {
				field, err = ".name", fmt.Errorf("%q is used twice, so the stats could not tell the two apart",
					outcome.Label)
			}
			labels[string(outcome.Label)] = true
		}
		if err != nil {
			return nil, &RuleError{fmt.Sprintf("rules[%d]%s", i, field), err.Error()}
		}
		router.NeedsCountry = router.NeedsCountry || len(rules[i].Country) > 0
		router.Blocks = router.Blocks || rules[i].Block
	}
	return router, nil
}

func (c *rule) compile(index int, r *Rule) (field string, err error) {
	c.countries, err = each(r.Country, countryCode)
	if err != nil {
		return ".country", err
	}
	c.devices, err = each(r.Device, oneOf(agent.Devices))
	if err != nil {
		return ".device", err
	}
	c.systems, err = each(r.OS, oneOf(agent.Systems))
	if err != nil {
		return ".os", err
	}
	c.languages, err = each(r.Language, languageTag)
	if err != nil {
		return ".language", err
	}
	if r.Time != nil {
		c.window, err = compileWindow(r.Time)
		if err != nil {
			return ".time", err
		}
	}
	for name, value := range r.Query {
		if name == "" {
			return ".query", errors.New("has a parameter with no name")
		}
		c.query = append(c.query, [2]string{name, value})
	}

	name := r.NameAt(index)
	switch hasURL := r.URL != ""; {
	case len(r.Split) == 0 && hasURL != r.Block:
		c.outcomes = []Outcome{{index, []byte(name), r.URL}}
	case len(r.Split) == 0 || hasURL || r.Block:
		return "", errors.New("needs exactly one of url, split and block")
	case len(r.Split) == 1:
		return ".split", errors.New("needs two variants or more")
	}
	var sum uint64
	for i, v := range r.Split {
		sum += uint64(max(v.Weight, 1))
		c.bounds = append(c.bounds, sum)
		c.outcomes = append(c.outcomes, Outcome{index, []byte(VariantLabel(name, v.NameAt(i))), v.URL})
	}
	return "", nil
}

func each(values []string, canonical func(string) (string, error)) (out []string, err error) {
	for _, value := range values {
		value, err = canonical(value)
		if err != nil {
			return nil, err
		}
		out = append(out, value)
	}
	return out, nil
}

// CountryCode spells a typed country as visitors have it, such as GB for uk. What is no country stays as it is.
func CountryCode(typed string) string {
	typed = strings.TrimSpace(typed)
	if strings.EqualFold(typed, agent.Unknown) {
		return agent.Unknown
	}
	if code, err := countryCode(typed); err == nil {
		return code
	}
	return typed
}

func countryCode(code string) (string, error) {
	if code == agent.Unknown {
		return "", nil
	}
	region, err := language.ParseRegion(code)
	if err != nil || len(code) != 2 || !region.IsCountry() {
		return "", fmt.Errorf("%q is not a two-letter ISO 3166 country code", code)
	}
	return region.Canonicalize().String(), nil // UK means GB
}

func languageTag(tag string) (string, error) {
	if _, err := language.Parse(tag); err != nil || strings.Contains(tag, "_") {
		return "", fmt.Errorf("%q is not a language tag such as de or pt-BR", tag)
	}
	return tag, nil
}

func oneOf(known []string) func(string) (string, error) {
	return func(value string) (string, error) {
		if i := slices.Index(known, strings.ToLower(value)); i >= 0 {
			return known[i], nil
		}
		return "", fmt.Errorf("%q is not one of %s", value, strings.Join(known, ", "))
	}
}

// Route returns what the first matching rule does, or nil. The seed is the
// link's hash, so that a visitor's variant on one link says nothing of another.
func (r *Router) Route(v *Visitor, seed uint64) *Outcome {
	var device, system string
	for i := range r.rules {
		c := &r.rules[i]
		if c.countries != nil && !slices.Contains(c.countries, string(v.Country)) {
			continue
		}
		if device == "" && (c.devices != nil || c.systems != nil) {
			device, system = agent.Platform(v.UserAgent)
		}
		if c.devices != nil && !slices.Contains(c.devices, device) ||
			c.systems != nil && !slices.Contains(c.systems, system) ||
			c.languages != nil && !c.speaks(agent.Language(v.AcceptLanguage)) ||
			c.window != nil && !c.window.contains(v.Now) ||
			!c.hasParameters(v.Query) {
			continue
		}
		if c.bounds == nil {
			return &c.outcomes[0]
		}
		variant, _ := slices.BinarySearch(c.bounds, 1+v.lot(seed)%c.bounds[len(c.bounds)-1])
		return &c.outcomes[variant]
	}
	return nil
}

func (c *rule) speaks(tag []byte) bool {
	for _, want := range c.languages {
		if n := len(want); len(tag) >= n && bytes.EqualFold(tag[:n], []byte(want)) && (len(tag) == n || tag[n] == '-') {
			return true
		}
	}
	return false
}

func (c *rule) hasParameters(query []byte) bool {
	for _, want := range c.query {
		value, ok := Parameter(query, want[0])
		if !ok || want[1] != "*" && !decodesTo(value, want[1]) {
			return false
		}
	}
	return true
}

// lot is the same for a browser on a network, on every edge, with no cookie.
func (v *Visitor) lot(seed uint64) uint64 {
	var b [32]byte
	address := v.Addr.As16()
	if v.Addr.Is6() {
		clear(address[8:]) // a device changes this half by itself
	}
	copy(b[:], address[:])
	binary.LittleEndian.PutUint64(b[16:], seed)
	binary.LittleEndian.PutUint64(b[24:], xxhash.Sum64(v.UserAgent))
	return xxhash.Sum64(b[:])
}
