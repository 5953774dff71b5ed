package geo

import (
	"strings"

	"github.com/oschwald/maxminddb-golang/v2"
)

// Where each publisher keeps a field: the nested layout first, then the flat ones. One struct
// cannot describe them all, since "country" and "city" are maps in some files and strings in
// others. A step is a key or an index, which the reader takes as any.
var (
	countryPaths = [][]any{{"country", "iso_code"}, {"country_code"}, {"country"}}
	regionPaths  = [][]any{{"subdivisions", 0, "names", "en"}, {"state1"}, {"region"}}
	cityPaths    = [][]any{{"city", "names", "en"}, {"city"}}
)

func decodePlace(record maxminddb.Result) Place {
	return Place{
		Country: decodeCountry(record),
		Region:  firstText(record, regionPaths),
		City:    firstText(record, cityPaths),
	}
}

func decodeCountry(record maxminddb.Result) string {
	code := strings.ToUpper(firstText(record, countryPaths))
	// DB-IP writes ZZ for an address that is nowhere.
	if len(code) != 2 || code == "ZZ" || strings.ContainsFunc(code, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		return ""
	}
	return code
}

// firstText takes a decoding error to mean that the file has another layout.
func firstText(record maxminddb.Result, paths [][]any) string {
	for _, path := range paths {
		var text string
		if record.DecodePath(&text, path...) == nil && text != "" {
			return text
		}
	}
	return ""
}
