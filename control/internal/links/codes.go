package links

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"pipit/control/internal/access"
	"pipit/control/internal/codes"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/linkkey"
)

const maxPrefix = 40

var prefixShape = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._/-]*$`)

// Prefix returns a code_prefix as it stands before a code: with a slash, unless it ends in another separator.
func Prefix(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	if len(text) > maxPrefix || !prefixShape.MatchString(text) {
		return "", problem.Invalid("code_prefix",
			"must be up to %d ASCII letters, digits, '-', '_', '.' and '/', and start with a letter or digit",
			maxPrefix)
	}
	if strings.TrimRight(text, codes.Separators) == text {
		text += "/"
	}
	if wrong, ok := errors.AsType[*problem.Error](checkCode(text + "0")); ok {
		return "", problem.Invalid("code_prefix", "%s", wrong.Message)
	}
	return text, nil
}

// codeShape is what a draft asks of its code.
type codeShape struct {
	prefix string
	length int
	tried  bool // in a dry run, which must not use up a domain's few short codes
}

func (p *drafter) setShape(c *creation, draft *Draft) (err error) {
	c.prefix, err = Prefix(draft.CodePrefix)
	c.length, c.tried = draft.CodeLength, p.tried
	if err := cmp.Or(err, codes.CheckLength(c.length)); err != nil {
		return err
	}
	if c.length != 0 && (c.random || !c.generated) {
		return problem.Invalid("code_length", "works only for short generated codes")
	}
	if word, refused := p.words.Refuses(c.prefix); refused {
		return problem.Invalid("code_prefix", "has %q, which is on the list of reserved and offensive words", word)
	}
	c.link.Code = c.prefix // for the checks that count its slashes
	return nil
}

// scope tells apart the links of one URL whose codes were asked for in different shapes. Without a shape it is empty.
func (c *creation) scope() string {
	if c.prefix == "" && c.length == 0 {
		return ""
	}
	return " " + linkkey.Fold(c.prefix, c.domain.CaseInsensitive) + " " + strconv.Itoa(c.length)
}

func (c *creation) spell(spelling string) {
	c.link.Code, c.link.Spelling = linkkey.Fold(spelling, c.domain.CaseInsensitive), ""
	if c.link.Code != spelling {
		c.link.Spelling = spelling
	}
}

func (s *Service) generate(ctx context.Context, c *creation) (err error) {
	shape := c.domain.CodeShape(c.length)
	if c.tried {
		shape.Length = 0
	}
	for {
		var code string
		if c.random {
			code = s.codes.Random(shape.SingleCase)
		} else {
			code, err = s.codes.Next(ctx, shape)
		}
		if err != nil {
			return err
		}
		if !s.words.RefusesGenerated(code) {
			c.spell(c.prefix + code)
			return nil
		}
	}
}

// NextCodes says what a domain's next short URLs will look like.
type NextCodes struct {
	Origin       string         `json:"origin" doc:"What stands before the slash." example:"https://go.example.com"`
	Supplies     []codes.Supply `json:"supplies" nullable:"false" doc:"The lengths of its next short codes, in order."`
	RandomLength int            `json:"random_length" doc:"Of a code in the style random."`
}

// NextCodes foretells the lengths of a domain's generated codes, and uses none.
func (s *Service) NextCodes(ctx context.Context, actor access.Actor, domain string) (NextCodes, error) {
	d, err := s.domains.Find(ctx, actor, domain)
	if err != nil {
		return NextCodes{}, err
	}
	supplies, err := s.codes.Supplies(ctx, d.CodeShape(0))
	return NextCodes{d.Origin, supplies, s.codes.RandomLength(d.CaseInsensitive)}, err
}
