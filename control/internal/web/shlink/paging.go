package shlink

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"pipit/control/internal/plumbing/problem"
)

// maxDepth is how far page numbers reach into a list. Each page costs as much as all before it.
const maxDepth = 10_000

// everything is the itemsPerPage that asks for a whole list.
const everything = -1

type list[Item any] struct {
	Data       []Item     `json:"data"`
	Pagination pagination `json:"pagination"`
}

type pagination struct {
	CurrentPage        int `json:"currentPage"`
	PagesCount         int `json:"pagesCount"`
	ItemsPerPage       int `json:"itemsPerPage"`
	ItemsInCurrentPage int `json:"itemsInCurrentPage"`
	TotalItems         int `json:"totalItems"`
}

// paging is the page that a caller asks for.
type paging struct{ number, size int }

func (c *call) paging(usualSize int) (p paging, err error) {
	p = paging{1, usualSize}
	if text := c.query.Get("page"); text != "" {
		p.number, err = strconv.Atoi(text)
		if err != nil || p.number < 1 || p.number > maxDepth {
			return p, problem.Invalid("page", "must be from 1 to %d", maxDepth)
		}
	}
	if text := c.query.Get("itemsPerPage"); text != "" {
		p.size, err = strconv.Atoi(text)
		if err != nil || p.size < everything || p.size == 0 {
			return p, problem.Invalid("itemsPerPage", "must be 1 or more, or -1 for all")
		}
	}
	if p.size == everything || p.size > maxDepth {
		p.size = maxDepth + 1 // which cut refuses if the list is that long
	}
	return p, nil
}

// end counts the items up to the page's last.
func (p paging) end() int { return p.number * p.size }

// cut takes the page from the first items of a list, which has total in all.
func cut[Item, Shown any](p paging, first []Item, total int, show func(Item) Shown) (list[Shown], error) {
	end := min(p.end(), total)
	if end > min(len(first), maxDepth) {
		return list[Shown]{}, tooDeep("page")
	}
	shown := []Shown{}
	for _, item := range first[min(p.end()-p.size, end):end] {
		shown = append(shown, show(item))
	}
	pages := max(1, (total+p.size-1)/p.size)
	if p.size > maxDepth {
		p.size = total
	}
	return list[Shown]{shown, pagination{p.number, pages, p.size, len(shown), total}}, nil
}

func tooDeep(parameter string) error {
	return problem.Invalid(parameter, "needs more than the first %d items of the list; "+
		"narrow it with filters, or use /v1, which has cursors", maxDepth)
}

// ordering reads orderBy, such as title-DESC. It returns nil for the order that the list has by itself.
func ordering[Item any](c *call, natural string, fields map[string]func(a, b Item) int) (func(a, b Item) int, error) {
	asked := c.query.Get("orderBy")
	if asked == "" || asked == natural {
		return nil, nil
	}
	field, direction, _ := strings.Cut(asked, "-")
	compare := fields[field]
	if compare == nil || direction != "ASC" && direction != "DESC" {
		names := strings.Join(slices.Sorted(maps.Keys(fields)), ", ")
		return nil, problem.Invalid("orderBy", "must be one of %s, with -ASC or -DESC", names)
	}
	if direction == "DESC" {
		return func(a, b Item) int { return compare(b, a) }, nil
	}
	return compare, nil
}
